/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An image's DWARF, indexed by run-time address. Private to this folder.
 *
 * A linker that drops a function keeps its debug information and moves it to address 0, where it lies over
 * the real code of any chip with flash or RAM there. libdw's own look-ups cannot tell the two apart, so these
 * tables are built without the leftovers. Damaged DWARF, or a lack of memory, leaves them incomplete. */
#ifndef CYC_IMAGE_DEBUG_H
#define CYC_IMAGE_DEBUG_H

#include "base/map.h"
#include "image/data/value.h"
#include "image/internal.h"

#include <elfutils/libdw.h>

#define CYC_NO_SCOPE UINT32_MAX

struct cyc_line {
	uint32_t address;
	uint32_t line;
	uint32_t file; /* in its unit's table */
	bool is_statement;
};

/* The lines of one unbroken run of code. */
struct cyc_sequence {
	uint32_t address;
	uint32_t end;
	uint32_t unit;
	size_t first_line;
	size_t line_count;
};

/* A function, or one inlined copy of a function. */
struct cyc_scope {
	const struct cyc_name *name; /* of an inlined copy, else NULL */
	uint32_t parent;
	uint32_t unit;
	uint32_t call_file;
	uint32_t call_line;
	uint32_t low, high; /* around all its ranges */
	Dwarf_Die die;
};

struct cyc_scope_range {
	uint32_t address;
	uint32_t end;
	uint32_t scope;
	const struct cyc_scope_range *outer;
};

/* Allocated apart, since scopes point at it while the array grows. */
struct cyc_kept_name {
	struct cyc_name *name;
};

struct cyc_enum {
	const void *die;
	bool has_negatives;
	CYC_ARRAY(struct cyc_enumerator) enumerators;
};

/* For each MiB of an image's limit. libdw takes about 1 KiB for a unit and 100 bytes for a row of a line
 * table, which in the file can be 11 bytes and 1. */
#define CYC_UNITS_A_MIB 1024U
#define CYC_ROWS_A_MIB 32768U

/* The DWARF of one of the image's files. */
struct cyc_debug_file {
	const struct cyc_elf_file *source;
	uint8_t *bytes; /* a copy, since libelf decompresses in place */
	Elf *elf;
	Dwarf *dwarf; /* NULL if it has none */
	bool frames_read;
	Dwarf_CFI *frames;
};

struct cyc_debug {
	struct cyc_debug_file files[CYC_IMAGE_MAX_FILES]; /* in the image's order */
	bool has_dwarf;
	uint32_t units_seen;
	CYC_ARRAY(Dwarf_Die) units;
	struct cyc_map path_numbers; /* from unit and file to an index of paths, plus 1 */
	CYC_ARRAY(const char *) paths;

	bool passed_limit;
	size_t rows; /* of all line tables, also those of dropped functions */

	bool lines_read;
	CYC_ARRAY(struct cyc_line) lines;
	CYC_ARRAY(struct cyc_sequence) sequences;

	bool scopes_read;
	struct cyc_map name_numbers; /* from the DWARF's string to an index of names, plus 1 */
	CYC_ARRAY(struct cyc_kept_name) names;
	CYC_ARRAY(struct cyc_scope) scopes;
	CYC_ARRAY(struct cyc_scope_range) ranges;

	CYC_ARRAY(struct cyc_enum) enums; /* those that were asked for */
};

/* Each gives NULL for an image without DWARF. The later ones also fill their part of it. */
struct cyc_debug *cyc_debug_open(struct cyc_image *image);
struct cyc_debug *cyc_debug_lines(struct cyc_image *image);
struct cyc_debug *cyc_debug_scopes(struct cyc_image *image);

/* The scope of the function, not an inlined one, that holds an address; or NULL. */
const struct cyc_scope *cyc_debug_function_scope(struct cyc_image *image, uint32_t address);

/* The file that a DIE of the image is in. */
struct cyc_debug_file *cyc_debug_file_of(const struct cyc_image *image, const Dwarf_Die *die);

/* The decompressed contents of .debug_NAME, or NULL. */
Elf_Data *cyc_debug_section(struct cyc_debug_file *file, const char *name);

/* The path of a file of a unit, or NULL. */
const char *cyc_debug_path(struct cyc_image *image, uint32_t unit, uint32_t file);

/* The linkage name of a DIE, else its plain name, else NULL. */
const char *cyc_debug_symbol(Dwarf_Die *die);

/* The function that really is linked at address 0, or NULL; and whether a DIE describes that one. */
const struct cyc_function *cyc_debug_function_at_zero(const struct cyc_image *image,
						      const struct cyc_elf_file *elf);
bool cyc_debug_is_function_at_zero(const struct cyc_image *image, Dwarf_Die *die);

/* The file and line of an address; leaves them alone if it has none. */
void cyc_debug_line_at(struct cyc_image *image, uint32_t address, const char **path, uint32_t *line);

#endif
