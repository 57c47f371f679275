/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_ASCEND_STAMPS_H
#define CYC_ASCEND_STAMPS_H

#include "ascend/readings.h"

/* The lines that PrintTimeStamp leaves in a log. Each is one reading, so pairs come from neighbours. */

#define CYC_STAMP_CORE_SIZE 16

struct cyc_stamp {
	uint64_t id;
	uint64_t time;
	uint64_t entry;                 /* when the kernel began on this core; 0 if the line does not say */
	char core[CYC_STAMP_CORE_SIZE]; /* empty if the log does not say */
	size_t heading;                 /* how many headings came before it */
};

/* Zero-initialise it, and free() the items. */
struct cyc_stamps {
	CYC_ARRAY(struct cyc_stamp) all;
	char core[CYC_STAMP_CORE_SIZE];
	size_t headings;
};

/* Takes any line of a log, in order. ended is false for a last line that has no line break. */
int cyc_stamps_add_line(struct cyc_stamps *stamps, const char *line, bool ended, struct cyc_error *err);

/* Adds a pair for the time from each stamp to the next one on its core. */
int cyc_stamps_pair(const struct cyc_stamps *stamps, struct cyc_readings *readings, struct cyc_error *err);

#endif
