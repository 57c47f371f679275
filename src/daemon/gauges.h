/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `watch` key: variables that are read a few times a second, for the metrics. */
#ifndef CYC_DAEMON_GAUGES_H
#define CYC_DAEMON_GAUGES_H

#include "daemon/config.h"
#include "firmware/variables.h"

/* What is published of one variable. */
struct cyc_gauge {
	char name[CYC_EXPRESSION_MAX + 1];
	char error[256]; /* why it has no value, once that has been tried */
	bool has_value;
	double value;
};

/* Those of a board's configuration, as one image has them. */
struct cyc_gauge_sources {
	struct cyc_variable variables[CYC_MAX_SITES];
	struct cyc_gauge gauges[CYC_MAX_SITES];
	bool is_found[CYC_MAX_SITES];
	size_t count;
};

/* image may be NULL, and must outlive sources. is_trusted: it may decide which memory is read. */
void cyc_gauges_find(struct cyc_gauge_sources *sources, const struct cyc_board_config *config,
		     struct cyc_image *image, bool is_trusted);

/* Keeps the chip's clock on in sleep where its memory needs that. If it cannot, no variable is read. */
void cyc_gauges_prepare(struct cyc_gauge_sources *sources, struct cyc_target *target);

/* A variable that cannot be read has an error in place of its value. */
void cyc_gauges_read(struct cyc_gauge_sources *sources, struct cyc_target *target);

/* Refuses a remote `watch` of anything that the configuration does not name. */
int cyc_gauges_permit(const struct cyc_board_config *config, const struct cyc_request *request,
		      struct cyc_error *err);

/* The same for recorded expressions, of which only the job can tell whether they name a parameter. */
void cyc_gauges_restrict(const struct cyc_board_config *config, struct cyc_request *request);

#endif
