"""Dense networks in ONNX files. Only `opening` needs the onnx package."""
