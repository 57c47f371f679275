/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_SOURCE_H
#define CYC_IMAGE_SOURCE_H

#include "image/image.h"

/* More than real code needs. */
#define CYC_SOURCE_MAX_DEPTH 32

/* The strings are clean text and live as long as the image. */
struct cyc_source {
	const char *function; /* never NULL */
	const char *file;     /* the path on the machine that built it, or NULL if unknown */
	uint32_t line;        /* from 1, or 0 if unknown */
	uint32_t copy;        /* tells the inlined copies of a function apart; 0 for a function itself */
};

/* Where the instruction at an address comes from, as `addr2line -i` tells it. chain[0] is the innermost
 * inlined function, with the instruction's own line. Each later entry is what the one before was inlined
 * into, with the line of that call. The last is always the function that cyc_image_function_at() gives, under
 * that name: a chain that is too long loses its middle. Returns the length: 0 outside all functions, and 1
 * without debug information. For a return address, ask for address - 1. */
size_t cyc_source_at(struct cyc_image *image, uint32_t address, struct cyc_source *chain, size_t capacity);

/* Says where the sources are now. folder may be NULL, and must outlive the image's use. */
void cyc_source_set_folder(struct cyc_image *image, const char *folder);

/* The file on this machine that a cyc_source's file stands for, or NULL; free() it. It looks under that
 * folder, at the path itself, and then under the current folder and the ELF's. */
char *cyc_source_find(const struct cyc_image *image, const char *path);

#endif
