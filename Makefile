PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
# Passed through the environment, so that a path may hold spaces and quotes.
export INPUT ENCOUNTERS SEED DPM_MODEL YOLO_MODEL
ON_INPUT = $${INPUT:+-- "$$INPUT"}
YOLO = $(BIN)/python benchmarks/yolo_seg.py \"$$YOLO_MODEL\"

.PHONY: setup setup-training gazebo demo sim test lint bench soak reference

setup: $(READY)

$(READY): setup.py constraints.txt
	@sh scripts/check_system.sh $(PYTHON)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -qq --constraint constraints.txt --editable '.[ros,dask,test,lint,bench]'
	$(BIN)/people-bg-seg install-vision-msgs
	@touch $@

setup-training: $(READY)
	$(BIN)/python -m pip install -qq --constraint constraints.txt --editable '.[train,label]'

demo: $(READY)
	@$(BIN)/people-bg-seg demo $(ON_INPUT)

gazebo: $(READY)
	@$(BIN)/people-bg-seg install-gazebo

sim: gazebo
	@$(BIN)/people-bg-seg sim $(if $(filter 0 false no,$(DEPTH)),--no-depth) \
		$${ENCOUNTERS:+--encounters "$$ENCOUNTERS"} $${SEED:+--seed "$$SEED"}

test: $(READY)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) $(if $(DPM_MODEL),build/opencv_dpm)
	@$(BIN)/people-bg-seg bench --all-methods $${DPM_MODEL:+--peer "build/opencv_dpm \"$$DPM_MODEL\""} \
		$${YOLO_MODEL:+--peer "$(YOLO)" --peer "$(YOLO) --threads 2"} $(ON_INPUT)
	@for part in features commands live; do $(BIN)/python benchmarks/$$part.py $(ON_INPUT) || exit; done

soak: $(READY)
	@$(BIN)/python benchmarks/soak.py $(ON_INPUT)

build/opencv_dpm: benchmarks/opencv_dpm.cpp
	@mkdir -p build
	$(CXX) -O2 $< -o $@ -I/usr/include/opencv4 -lopencv_dpm -lopencv_core -lopencv_imgcodecs \
		|| { echo "The peer needs OpenCV's DPM module: sudo apt install libopencv-contrib-dev" >&2; exit 1; }

reference: $(READY)
	$(BIN)/python scripts/write_reference.py
