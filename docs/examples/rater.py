"""Write the rating workbook of the manual's tutorial on formulas. Its rates are made up."""

import sys

import formualizer
import openpyxl
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation

book = openpyxl.Workbook()
quote, rates = book.active, book.create_sheet("Rate tables")
quote.title = "Quote"
for line in [["Motor quote"], ["Age", 40], ["Region", "North"], ["Car value", 15_000], ["Claims", 0], []]:
    quote.append(line)
quote.append(["Base", "=180 + 0.012 * B4"])
quote.append(["Age factor", "=VLOOKUP(B2, 'Rate tables'!A2:B5, 2, TRUE)"])
quote.append(["Region factor", "=VLOOKUP(B3, 'Rate tables'!D2:E4, 2, FALSE)"])
quote.append(["Premium", "=ROUND(MAX(B7 * B8 * B9 + 75 * B5, 250), 2)"])
quote.merge_cells("A1:B1")
quote.column_dimensions["A"].width = 16
book.defined_names["premium"] = DefinedName("premium", attr_text="Quote!$B$10")
for cell, limits in {"B2": ("18", "90"), "B4": ("1000", "80000"), "B5": ("0", "4")}.items():
    quote.add_data_validation(DataValidation("whole", *limits, sqref=cell))
quote.add_data_validation(DataValidation("list", "'Rate tables'!$D$2:$D$4", sqref="B3"))

rates.append(["From age", "Factor", None, "Region", "Factor"])
for line in [[18, 1.85, None, "North", 1], [25, 1.2, None, "South", 0.92], [35, 1, None, "City", 1.35], [70, 1.3]]:
    rates.append(line)
book.save(sys.argv[1])
formualizer.recalculate_xlsx_file(sys.argv[1])
