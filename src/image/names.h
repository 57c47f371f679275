/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols as people write them. Private to this folder. */
#ifndef CYC_IMAGE_NAMES_H
#define CYC_IMAGE_NAMES_H

#include <stdbool.h>

struct cyc_image;

/* _ZN5Motor4stepEi.isra.0 is "Motor::step", "Motor::step(int)" and ".isra.0". */
struct cyc_name {
	const char *base;
	const char *signature; /* with what tells it from its namesakes: parameters, or Rust's hash */
	const char *suffix;    /* that the compiler gave to its copy, or "" */
};

/* The parts point into symbol, or live as long as the image. False when memory runs out. */
bool cyc_name_parse(struct cyc_image *image, const char *symbol, struct cyc_name *name);

/* Whether it is only a piece that the compiler split off a function. */
bool cyc_name_is_piece(const struct cyc_name *name);

enum cyc_name_match {
	CYC_MATCH_NONE,
	CYC_MATCH_PARTLY, /* without its leading scopes or its template arguments */
	CYC_MATCH_FULLY,
};

enum cyc_name_match cyc_name_match(const struct cyc_name *name, const char *typed);

/* Gives each function the shortest name that no other has. False when memory runs out. */
bool cyc_names_make_unique(struct cyc_image *image);

#endif
