/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_FIRMWARE_VERIFY_H
#define CYC_FIRMWARE_VERIFY_H

#include "image/image.h"
#include "target/target.h"

/* How an image's instructions compare with the target's. Data is left out, since firmware and signing steps
 * patch it, and so is code in RAM, which may not have been copied yet, unless a request names it. */
struct cyc_comparison {
	uint64_t compared; /* bytes */
	uint64_t total;
	bool hidden_in_sleep; /* words that read as 0 were left out */
	bool differs;
	bool unreadable;  /* the target has no memory there */
	uint32_t address; /* the first that was found to differ */
};

int cyc_verify_all(struct cyc_target *target, const struct cyc_image *image,
		   struct cyc_comparison *comparison, struct cyc_error *err);

/* The code that a job is about. */
struct cyc_verify_scope {
	const char *const *names;
	size_t count;
	bool from_boot; /* code in RAM may not have been copied yet */
};

/* All of a small image. Of a large one, the functions that the scope names and pieces spread evenly over
 * the rest: code that has grown or shrunk moves all that follows it, and shows there. */
int cyc_verify_quickly(struct cyc_target *target, struct cyc_image *image,
		       const struct cyc_verify_scope *scope, struct cyc_comparison *comparison,
		       struct cyc_error *err);

/* Words a difference as a CYC_INVALID error. */
void cyc_verify_explain(const struct cyc_image *image, const struct cyc_comparison *comparison,
			struct cyc_error *err);

#endif
