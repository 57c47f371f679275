/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sheet.h"

#include <stdio.h>
#include <string.h>

#define LINE_WIDTH 80

void cyc_sheet_wrap(const char *text, size_t indent)
{
	for (size_t column = indent; *text; text += strspn(text, " ")) {
		const size_t length = strcspn(text, " ");

		if (column > indent && column + 1 + length > LINE_WIDTH) {
			printf("\n%*s", (int)indent, "");
			column = indent;
		}
		column += (size_t)printf("%s%.*s", column > indent ? " " : "", (int)length, text);
		text += length;
	}
	putchar('\n');
}

void cyc_sheet_print_json(const json_t *root)
{
	json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	putchar('\n');
}
