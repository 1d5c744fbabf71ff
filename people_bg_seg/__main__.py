from people_bg_seg.cli.main import main

main()
