/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share of an image. Nothing outside it includes this. */
#ifndef CYC_IMAGE_INTERNAL_H
#define CYC_IMAGE_INTERNAL_H

#include "base/array.h"
#include "image/bundle.h"
#include "image/image.h"
#include "image/names.h"

#include <gelf.h>
#include <stdatomic.h>

struct cyc_elf_file {
	struct cyc_image_file file;
	struct cyc_bytes code;
	struct cyc_bytes debug; /* has the symbols and the DWARF; the same as code without a debug file */
	bool has_dwarf;
};

/* An allocated section that has bytes in the file. */
struct cyc_section {
	uint32_t address;
	uint32_t size;
	uint32_t link_address;
	const uint8_t *bytes;
	const struct cyc_elf_file *elf;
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
	const struct cyc_elf_file *elf;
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
	struct cyc_elf_file elves[CYC_IMAGE_MAX_FILES];
	const char *source_folder; /* may be NULL */
	uint32_t limit_mib;        /* see cyc_image_load_within(); 0 for the usual limits */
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

/* Takes the bytes of an ELF or a bundle, also when it fails. */
int cyc_image_adopt(const char *name, struct cyc_bytes bytes, uint32_t offset, uint32_t limit_mib,
		    struct cyc_image **result, struct cyc_error *err);
int cyc_image_check_size(uint64_t size, struct cyc_error *err);

/* Puts the file's name before the message if status is a failure, and returns status. */
int cyc_image_name_failure(int status, const char *name, struct cyc_error *err);

/* The first half of cyc_image_load_within(), which leaves the debug information unread. */
int cyc_image_load_sections(const char *name, const void *bytes, size_t size, uint32_t offset,
			    uint32_t limit_mib, struct cyc_image **image, struct cyc_error *err);

/* Takes an allocated string, cleans it, and frees it with the image. NULL in, or no memory, gives NULL. */
const char *cyc_image_keep(struct cyc_image *image, char *text);
const char *cyc_image_format(struct cyc_image *image, const char *format, ...) CYC_PRINTF(2, 3);

static inline bool cyc_path_is_separator(char letter)
{
	return letter == '/' || letter == '\\';
}

/* Whether typed is the end of path, in whole components. */
bool cyc_path_matches(const char *path, const char *typed);
const char *cyc_path_base(const char *path);

/* How many items start at or below an address, in a sorted CYC_ARRAY whose items begin with an address. */
#define cyc_count_up_to(array, address)                                                                      \
	cyc_count_addresses((array)->items, (array)->count, sizeof(*(array)->items), (address))
size_t cyc_count_addresses(const void *items, size_t count, size_t item_size, uint32_t address);

#define cyc_sort(array, compare)                                                                             \
	((array)->count ? qsort((array)->items, (array)->count, sizeof(*(array)->items), (compare)) : (void)0)

const struct cyc_section *cyc_image_section_at(const struct cyc_image *image, uint32_t address);

/* The same, but NULL if the section is another file's. */
const struct cyc_section *cyc_elf_section_at(const struct cyc_image *image, const struct cyc_elf_file *elf,
					     uint32_t address);

/* Between the addresses of a file and those at run time. What lies in no section stays. The second is for
 * an address that the code at from holds. */
uint32_t cyc_image_to_run_time(const struct cyc_image *image, const struct cyc_elf_file *elf,
			       uint32_t link_address);
uint32_t cyc_image_target_from(const struct cyc_image *image, uint32_t from, uint32_t link_address);
uint32_t cyc_image_to_link_time(const struct cyc_image *image, uint32_t address);

/* The run of instructions that holds an address, or NULL. */
const struct cyc_code_range *cyc_image_code_at(const struct cyc_image *image, uint32_t address);

/* elf.c. The first fails, naming what the file is instead, unless it starts as a linked 32-bit Arm ELF does.
 */
#define CYC_ELF_START_SIZE 64
int cyc_elf_check_start(const uint8_t *bytes, size_t size, struct cyc_error *err);
int cyc_elf_read(struct cyc_image *image, struct cyc_error *err);

/* What decides whether a file needs a debug file, or is one. All zeros for a file that is damaged. */
struct cyc_elf_survey {
	bool has_symbols;
	bool is_debug_file;
	uint32_t layout; /* a checksum of the addresses and sizes of its sections, and of its build ID */
	char link[256];  /* empty unless it names a debug file, and lacks symbols or source lines */
	uint32_t link_crc;
};

void cyc_elf_survey(struct cyc_bytes file, struct cyc_elf_survey *survey);

/* symbols.c. The first is called for each file, once the sections of all are known. */
int cyc_symbols_read(struct cyc_image *image, const struct cyc_elf_file *file, Elf *elf, Elf_Scn *table,
		     struct cyc_error *err);
int cyc_symbols_finish(struct cyc_image *image, struct cyc_error *err);

void cyc_debug_free(struct cyc_debug *debug);
void cyc_disassembler_free(struct cyc_disassembler *disassembler);
void cyc_call_graph_free(struct cyc_call_graph *graph);

#endif
