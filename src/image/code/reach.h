/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What code can lead to, by the image's call graph. */
#ifndef CYC_IMAGE_CODE_REACH_H
#define CYC_IMAGE_CODE_REACH_H

#include "image/code/flow.h"

/* Sets calls_itself and calls_indirectly. */
int cyc_reach_follow(struct cyc_image *image, const struct cyc_function *function, struct cyc_flow *flow,
		     struct cyc_error *err);

enum cyc_landmark {
	CYC_LANDMARK_SLEEP,  /* WFI or WFE */
	CYC_LANDMARK_SWITCH, /* a write to PSP */
};

#define CYC_MAX_LANDMARKS 4

struct cyc_landmarks {
	uint32_t addresses[CYC_MAX_LANDMARKS];
	size_t count; /* may be more than are listed */
};

/* Finds such instructions in a function, and in those that it leads to without a pointer. */
int cyc_reach_find(struct cyc_image *image, const struct cyc_function *function, enum cyc_landmark kind,
		   struct cyc_landmarks *found, struct cyc_error *err);

/* The firmware's vector table. */
struct cyc_roots {
	uint32_t reset;
	const uint32_t *handlers;
	const bool *has_handler;
	size_t count; /* 0 if the table is unknown */
};

bool cyc_roots_have_handler(const struct cyc_roots *roots, uint32_t address);

/* What else can run while a call of one function is open, on a core that does not switch tasks meanwhile. */
struct cyc_reach;

int cyc_reach_new(struct cyc_image *image, const struct cyc_function *function, const struct cyc_roots *roots,
		  struct cyc_reach **made, struct cyc_error *err);
void cyc_reach_free(struct cyc_reach *reach);

/* Whether other may be called in that time, by the call itself or by an interrupt. The tail calls with which
 * the call ends do not count. */
bool cyc_reach_may_intrude(const struct cyc_reach *reach, const struct cyc_function *other);

/* As cyc_reach_find(), but also in what the function may lead to through pointers. */
void cyc_reach_find_inside(const struct cyc_reach *reach, enum cyc_landmark kind,
			   struct cyc_landmarks *found);

enum cyc_use {
	CYC_USE_NONE,
	CYC_USE_ONLY,       /* the handler leads to it, and nothing else does */
	CYC_USE_SHARED,     /* other code may call it too */
	CYC_USE_BY_POINTER, /* the handler may lead to it through a pointer, and so may other code */
};

/* Fills in how a handler uses each function of the image. */
int cyc_reach_uses(struct cyc_image *image, const struct cyc_function *handler, const struct cyc_roots *roots,
		   enum cyc_use *uses, struct cyc_error *err);

#endif
