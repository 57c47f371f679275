/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_SPAN_H
#define CYC_TARGET_SPAN_H

#include <stdint.h>

/* A stretch of the core's time, as the counter saw it. Spans add up. */
struct cyc_span {
	uint64_t cycles;  /* with the overhead of its resumes */
	uint64_t resumes; /* steps too */
	uint64_t less;    /* the truth may be so much less, */
	uint64_t more;    /* or so much more */
};

static inline void cyc_span_add(struct cyc_span *sum, struct cyc_span span)
{
	sum->cycles += span.cycles;
	sum->resumes += span.resumes;
	sum->less += span.less;
	sum->more += span.more;
}

#endif
