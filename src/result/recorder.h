/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_RECORDER_H
#define CYC_RESULT_RECORDER_H

#include "result/store.h"

/* Writes one run into a store as it goes, a slice about every second. Its only clock is the events' at_ns,
 * which must count from started_ns: one who feeds it several jobs shifts their times. A store has one
 * recorder at a time. */
struct cyc_recorder;

/* image and label may be NULL. With compact, each past minute becomes one slice at once, which keeps a long
 * recording quick to read; leave it off where cyc_store_thin() is called. */
int cyc_recorder_new(struct cyc_store *store, struct cyc_image *image, const char *label, uint64_t started_ns,
		     bool compact, struct cyc_recorder **recorder, struct cyc_error *err);
void cyc_recorder_free(struct cyc_recorder *recorder);

/* A store that cannot be written never fails the sink. What is unwritten is added up, in bounded memory, and
 * tried again with each later slice. */
struct cyc_sink cyc_recorder_sink(struct cyc_recorder *recorder);

/* Why the last slice was not written, or NULL if it was. */
const struct cyc_error *cyc_recorder_trouble(const struct cyc_recorder *recorder);

/* Both write what is pending now, and may be tried again. The second marks the run as finished. */
int cyc_recorder_flush(struct cyc_recorder *recorder, struct cyc_error *err);
int cyc_recorder_finish(struct cyc_recorder *recorder, struct cyc_error *err);

#endif
