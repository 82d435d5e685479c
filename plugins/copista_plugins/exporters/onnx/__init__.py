"""An ONNX graph with one input for each column."""
