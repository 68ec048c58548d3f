PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench clean

demo: $(BIN)/pirtool
	$(BIN)/pirtool translate fixtures/prog.json
	$(BIN)/pirtool translate fixtures/cnn.yaml -o build/demo/cnn.json
	$(BIN)/pirtool diff fixtures/cnn.yaml build/demo/cnn.json
	$(BIN)/pirtool grad fixtures/cnn.yaml --order 2 --check

test: .venv/test
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto

# mypy cannot follow an editable install whose folders are mapped, so it gets a built copy.
lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lib build/typed
	$(BIN)/pip install --quiet --no-deps --target build/typed .
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p pirtool

bench: $(BIN)/pirtool
	$(BIN)/python -m benchmarks.run

clean:
	rm -rf .venv build dist *.egg-info

$(BIN)/pirtool: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test .venv/lint: $(BIN)/pirtool
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch $@
