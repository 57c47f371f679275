/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an instruction is in the source, for the rare message that says so. */
#include "base/text.h"
#include "sim/image.h"

#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static Dwarf_Line *find_line(Dwarf *dwarf, uint32_t address)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		if (dwarf_haspc(&die, address) > 0)
			return dwarf_getsrc_die(&die, address);
	}
	return NULL;
}

void sim_image_describe(const struct sim_image *image, uint32_t address, char *text, size_t size)
{
	const char *function = sim_image_function_at(image, address)->name;
	const int fd = image->path ? open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	Dwarf *dwarf = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);
	const bool has_moved = address - image->offset - image->link_start < image->link_size;
	Dwarf_Line *line = find_line(dwarf, has_moved ? address - image->offset : address);
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;

	if (file && dwarf_lineno(line, &number) == 0)
		snprintf(text, size, "%s (%s:%d)", function, basename(file), number);
	else
		snprintf(text, size, "%s (0x%08x)", function, address);
	cyc_text_clean(text);
	dwarf_end(dwarf);
	if (fd >= 0)
		close(fd);
}
