"""An Excel workbook as an original."""
