/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output/live_table.h"

#include "report/variables.h"

#include <stdlib.h>
#include <string.h>

void cyc_live_table_draw(const struct cyc_values *values, size_t rows, size_t columns)
{
	char *text = NULL;
	size_t size, drawn = 0;
	struct cyc_page page = { .out = open_memstream(&text, &size) };

	if (!page.out)
		return;
	cyc_variables_table(&page, values);
	cyc_page_finish(&page, &(struct cyc_error){ 0 });
	if (fclose(page.out) == 0) {
		for (char *rest = text, *line; drawn + 1 < rows && (line = strsep(&rest, "\n")) && *line;
		     drawn++)
			fprintf(stderr, "\n%.*s\033[K", (int)columns - 1, line);
		if (drawn)
			fprintf(stderr, "\033[%zuA\r", drawn);
	}
	free(text);
}
