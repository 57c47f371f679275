/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_FIRMWARE_VECTORS_H
#define CYC_FIRMWARE_VECTORS_H

#include "base/units.h"
#include "image/code/reach.h"
#include "target/target.h"
#include "trace/exceptions.h"

/* The vector table: each exception's handler without the Thumb bit, or 0. */
struct cyc_vectors {
	uint32_t handlers[CYC_MAX_EXCEPTIONS];
	bool has_handler[CYC_MAX_EXCEPTIONS]; /* one in instruction RAM may lie at 0 */
	uint32_t count;
	uint32_t reset;
};

/* The table that the core uses now. It is empty if VTOR points at nothing. */
int cyc_vectors_read(struct cyc_target *target, struct cyc_vectors *vectors, struct cyc_error *err);

/* The table that precedes the code of the image's last file. It is empty if there is none, or image is NULL.
 */
void cyc_vectors_find(const struct cyc_image *image, struct cyc_vectors *vectors);

/* For the call graph. It points into the table. */
struct cyc_roots cyc_vectors_roots(const struct cyc_vectors *vectors);

/* The first exception with this handler, or 0. */
uint32_t cyc_vectors_exception_of(const struct cyc_vectors *vectors, uint32_t handler);

/* Whether another exception has the same handler. */
bool cyc_vectors_is_shared(const struct cyc_vectors *vectors, uint32_t exception);

/* Whether the PendSV handler switches stacks, as an RTOS does. False without an image. */
int cyc_vectors_switch_tasks(const struct cyc_vectors *vectors, struct cyc_image *image, bool *switches,
			     struct cyc_error *err);

/* The name of its handler if no other exception shares that, else "SysTick" or "IRQ 28" in spare. */
const char *cyc_vectors_name(const struct cyc_vectors *vectors, const struct cyc_image *image,
			     uint32_t exception, struct cyc_label *spare);

/* text is an IRQ number, a name such as "SysTick", or a handler in the image, which may be NULL. */
int cyc_vectors_resolve(const struct cyc_vectors *vectors, struct cyc_image *image, const char *text,
			uint32_t *exception, struct cyc_error *err);

/* The same by the image alone, whose table the firmware may replace: a handler's name need only be a
 * function's. */
int cyc_vectors_check_name(struct cyc_image *image, const char *text, struct cyc_error *err);

#endif
