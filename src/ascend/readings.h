/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_ASCEND_READINGS_H
#define CYC_ASCEND_READINGS_H

#include "ascend/soc.h"
#include "base/array.h"
#include "base/file.h"
#include "result/event.h"

/* Pairs of asc_get_system_cycle() readings, from logs, raw dumps and CSV. */

#define CYC_NOT_WRITTEN UINT64_MAX
#define CYC_READINGS_MAX 1000000
#define CYC_READINGS_LABELS_MAX 1000

struct cyc_pair {
	uint32_t label; /* its index */
	char *core;
	uint64_t before;
	uint64_t after;
	bool contradicted; /* by the difference that was written beside it */
};

/* Set the first three and zero the rest. */
struct cyc_readings {
	const char *name; /* for pairs without a label */
	size_t stride;    /* words from one core's pair to the next in a raw dump; 0 for the example's */
	bool force;       /* take numbers that look as if a spreadsheet had rounded them */

	CYC_ARRAY(char *) labels;
	CYC_ARRAY(struct cyc_pair) pairs;
	size_t numbered; /* cores that were named by their place */
	size_t sources;  /* log lines and dumps that those came from */
	bool maybe_rounded;
};

/* Tells the kind of file by its content. */
int cyc_readings_read(struct cyc_readings *readings, const char *path, struct cyc_error *err);
void cyc_readings_release(struct cyc_readings *readings);

/* soc may be NULL. given_hz overrides its clock unless it is 0. */
int cyc_readings_emit(const struct cyc_readings *readings, const struct cyc_soc *soc, uint64_t given_hz,
		      const struct cyc_sink *sink, struct cyc_error *err);

/* For the readers. Without a label the pair gets name, and without a core the next number. */
int cyc_readings_add(struct cyc_readings *readings, const char *label, const char *core, struct cyc_pair pair,
		     struct cyc_error *err);

/* The readers of text cut it up. */
bool cyc_is_readings_log(const struct cyc_file *text);
int cyc_readings_from_log(struct cyc_readings *readings, struct cyc_file *text, struct cyc_error *err);
int cyc_readings_from_csv(struct cyc_readings *readings, struct cyc_file *text, struct cyc_error *err);

#endif
