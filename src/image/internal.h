/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share of an image. Nothing outside it includes this. */
#ifndef CYC_IMAGE_INTERNAL_H
#define CYC_IMAGE_INTERNAL_H

#include "base/array.h"
#include "image/image.h"
#include "image/names.h"

#include <gelf.h>
#include <stdatomic.h>

/* An allocated section that has bytes in the file. */
struct cyc_section {
	uint32_t address;
	uint32_t size;
	uint32_t link_address;
	const uint8_t *bytes;
	bool executable;
	bool copied;
};

enum cyc_symbol_kind {
	CYC_SYMBOL_FUNCTION,
	CYC_SYMBOL_LABEL, /* in code, without a type, and not the start of a function */
	CYC_SYMBOL_DATA,
};

struct cyc_symbol {
	uint32_t address;
	uint32_t size;
	enum cyc_symbol_kind kind;
	uint8_t binding; /* STB_* */
	const char *text;
	const char *file;     /* of a local symbol, or NULL */
	struct cyc_name name; /* functions only */
	size_t function;      /* functions only: the index */
};

struct cyc_function_entry {
	uint32_t address;
	struct cyc_function function;
	const struct cyc_symbol *symbol;
	const struct cyc_function_entry *outer; /* hand-written functions may lie inside each other */
	bool sized;                             /* by its symbol, and not by its neighbour */
};

/* From here on lie instructions ($t) or something else ($d, $a). */
struct cyc_mapping {
	uint32_t address;
	bool is_code;
};

/* All arrays are in order of address. */
struct cyc_image {
	atomic_uint references;
	struct cyc_image_info info;
	uint8_t *file;
	uint32_t limit_mib; /* see cyc_image_load_within(); 0 for the usual limits */
	CYC_ARRAY(char *) strings;
	size_t text_bytes; /* of the strings */
	CYC_ARRAY(struct cyc_section) sections;
	CYC_ARRAY(struct cyc_symbol) symbols;
	CYC_ARRAY(struct cyc_function_entry) functions;
	CYC_ARRAY(struct cyc_mapping) mappings;
	CYC_ARRAY(struct cyc_code_range) code;
	/* Made on first use. */
	uint8_t *compressed;
	size_t compressed_size;
	struct cyc_debug *debug;
	struct cyc_disassembler *disassembler;
	struct cyc_call_graph *call_graph;
};

/* Symbols may share their text, and a mangled name repeats its parts by reference, so a small file can stand
 * for any amount of names. */
static inline uint32_t cyc_image_names_mib(const struct cyc_image *image)
{
	return image->limit_mib ? image->limit_mib : 256;
}

/* The first half of cyc_image_load_within(), which leaves the debug information unread. */
int cyc_image_load_sections(const char *name, const void *bytes, size_t size, uint32_t offset,
			    uint32_t limit_mib, struct cyc_image **image, struct cyc_error *err);

/* Takes an allocated string, cleans it, and frees it with the image. NULL in, or no memory, gives NULL. */
const char *cyc_image_keep(struct cyc_image *image, char *text);
const char *cyc_image_format(struct cyc_image *image, const char *format, ...) CYC_PRINTF(2, 3);

/* How many items start at or below an address, in a sorted CYC_ARRAY whose items begin with an address. */
#define cyc_count_up_to(array, address)                                                                      \
	cyc_count_addresses((array)->items, (array)->count, sizeof(*(array)->items), (address))
size_t cyc_count_addresses(const void *items, size_t count, size_t item_size, uint32_t address);

#define cyc_sort(array, compare)                                                                             \
	((array)->count ? qsort((array)->items, (array)->count, sizeof(*(array)->items), (compare)) : (void)0)

const struct cyc_section *cyc_image_section_at(const struct cyc_image *image, uint32_t address);

/* Between the addresses of the file and those at run time. What lies in no section stays. */
uint32_t cyc_image_to_run_time(const struct cyc_image *image, uint32_t link_address);
uint32_t cyc_image_to_link_time(const struct cyc_image *image, uint32_t address);

/* The run of instructions that holds an address, or NULL. */
const struct cyc_code_range *cyc_image_code_at(const struct cyc_image *image, uint32_t address);

/* elf.c. The first fails, naming what the file is instead, unless it starts as a linked 32-bit Arm ELF does.
 */
#define CYC_ELF_START_SIZE 64
int cyc_elf_check_start(const uint8_t *bytes, size_t size, struct cyc_error *err);
int cyc_elf_read(struct cyc_image *image, struct cyc_error *err);

/* symbols.c */
int cyc_symbols_read(struct cyc_image *image, Elf *elf, Elf_Scn *table, struct cyc_error *err);

void cyc_debug_free(struct cyc_debug *debug);
void cyc_disassembler_free(struct cyc_disassembler *disassembler);
void cyc_call_graph_free(struct cyc_call_graph *graph);

#endif
