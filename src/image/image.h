/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_IMAGE_H
#define CYC_IMAGE_IMAGE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A firmware ELF, or several that lie side by side on one core, copied into memory so that a rebuild cannot
 * change it under a run. Every address in and out is a run-time address without the Thumb bit. Names are
 * clean text (cyc_text_clean) and live as long as the image. Debug information is read on first use, so one
 * thread at a time uses an image. */
struct cyc_image;

/* A file must be smaller. docs/limits.md has the limits on what is in it. */
#define CYC_IMAGE_LIMIT_MIB 512

#define CYC_IMAGE_MAX_FILES 8

/* Each file is PATH or PATH@OFFSET. Its own offset and the common one are added to the link addresses of what
 * runs from flash, modulo 2^32. A separate debug file may be among them, or is found by .gnu_debuglink. Where
 * two files use the same RAM, the later one counts. */
int cyc_image_open_all(const char *const *files, size_t count, uint32_t offset, struct cyc_image **image,
		       struct cyc_error *err);
int cyc_image_open(const char *path, uint32_t offset, struct cyc_image **image, struct cyc_error *err);

/* Takes such a text apart. length is that of its path. */
int cyc_image_split_offset(const char *text, size_t *length, uint32_t *offset, struct cyc_error *err);

/* The same from the bytes of an ELF or of cyc_image_info, which are copied; name stands for the file in
 * messages. */
int cyc_image_load(const char *name, const void *bytes, size_t size, uint32_t offset,
		   struct cyc_image **image, struct cyc_error *err);

/* The same for an image from someone else: it is refused if the file with its compressed sections unpacked,
 * its names, or its tables of source lines would pass limit_mib or what goes with that. */
int cyc_image_load_within(const char *name, const void *bytes, size_t size, uint32_t offset,
			  uint32_t limit_mib, struct cyc_image **image, struct cyc_error *err);

/* The file compressed with zlib, made on first use. NULL when memory runs out. */
const uint8_t *cyc_image_compressed(struct cyc_image *image, size_t *size);

/* Both accept NULL. */
struct cyc_image *cyc_image_ref(struct cyc_image *image);
void cyc_image_unref(struct cyc_image *image);

struct cyc_image_info {
	const char *name;
	char hash[65]; /* of the file, in hex */
	const uint8_t *bytes;
	size_t size;
	uint32_t offset;
	size_t file_count; /* without debug files */
	size_t function_count;
	bool has_lines;  /* DWARF line tables */
	bool has_frames; /* call frame information, for unwinding */
};

const struct cyc_image_info *cyc_image_info(const struct cyc_image *image);

/* One of an image's ELF files. */
struct cyc_image_file {
	const char *name; /* without its folder */
	uint32_t offset;
};

const struct cyc_image_file *cyc_image_file(const struct cyc_image *image, size_t index);

/* The file that has bytes at an address, or NULL. */
const struct cyc_image_file *cyc_image_file_at(const struct cyc_image *image, uint32_t address);

/* One for each address that has function symbols. */
struct cyc_function {
	const char *name;   /* as written in the source; unique in the image, so "uart.c:init" where needed */
	const char *symbol; /* as in the symbol table */
	uint32_t address;
	uint32_t size;
	size_t index; /* from 0, by address */
};

const struct cyc_function *cyc_image_function(const struct cyc_image *image, size_t index);

static inline bool cyc_function_holds(const struct cyc_function *function, uint32_t address)
{
	return address - function->address < function->size;
}

/* The function that holds an address, or NULL. */
const struct cyc_function *cyc_image_function_at(const struct cyc_image *image, uint32_t address);

/* Finds a data symbol. Of several files, this and the next take the last that has one. */
bool cyc_image_variable(const struct cyc_image *image, const char *name, uint32_t *address, uint32_t *size);

/* The name of a data symbol that begins at an address, or NULL. */
const char *cyc_image_variable_at(const struct cyc_image *image, uint32_t address);

/* The image's own bytes at an address, or NULL unless it has all of them. */
const uint8_t *cyc_image_bytes(const struct cyc_image *image, uint32_t address, uint32_t size);

/* A run of instructions: no literal pool, vector table, padding or header that a signing step may patch. */
struct cyc_code_range {
	uint32_t address;
	uint32_t size;
	bool copied; /* start-up code copies it to RAM, so it may not be there yet */
};

/* In order of address. */
const struct cyc_code_range *cyc_image_code(const struct cyc_image *image, size_t *count);

#endif
