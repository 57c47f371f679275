/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_IMAGE_H
#define CYC_SIM_IMAGE_H

#include "base/array.h"
#include "base/error.h"
#include "sim/chip/addresses.h"

#include <stdbool.h>
#include <stdint.h>

struct sim_segment {
	uint32_t load_address, file_size;
	uint32_t address, size;
	uint8_t *bytes;
};

struct sim_symbol {
	char *name;
	uint32_t address, size; /* without the Thumb bit */
	uint8_t rank;           /* among aliases, the lowest names the function */
	bool is_code;
};

struct sim_function {
	const char *name;
	uint32_t address, end;
	size_t first_symbol, symbol_count;
	uint64_t cycles;                    /* own code */
	uint64_t first_sample, last_sample; /* cycles at the first and the latest PCSR read */
	uint64_t sample_serial;             /* the number of PCSR reads when last_sample was taken */
};

struct sim_image {
	char *path; /* or NULL */
	CYC_ARRAY(struct sim_segment) segments;
	CYC_ARRAY(struct sim_symbol) symbols;     /* code first, by address */
	CYC_ARRAY(struct sim_function) functions; /* by address; the first stands for code without a symbol */
	uint32_t vectors, initial_sp;
	uint32_t link_start, link_size, offset; /* the flash image as linked, and how far it has been moved */
};

/* Symbols of code in flash are moved by offset. Release the image after a failure too. */
int sim_image_load(struct sim_image *image, const char *path, uint32_t offset, struct cyc_error *err);

/* A program that sleeps for ever, for the second core of a chip. */
int sim_image_park(struct sim_image *image, struct cyc_error *err);
void sim_image_release(struct sim_image *image);

struct sim_function *sim_image_function_at(const struct sim_image *image, uint32_t address);

/* "name (file.c:12)", as clean text. */
void sim_image_describe(const struct sim_image *image, uint32_t address, char *text, size_t size);

/* The address of "0x8000100", "name" or "name+4". */
int sim_image_resolve(const struct sim_image *image, const char *text, uint32_t *address,
		      struct cyc_error *err);

#endif
