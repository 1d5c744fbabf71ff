"""`label`: a model-labelled data set from recordings, by large public models that owe nothing to ours."""
