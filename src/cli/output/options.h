/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_OUTPUT_OPTIONS_H
#define CYC_CLI_OUTPUT_OPTIONS_H

#include "cli/cli.h"
#include "report/report.h"

struct cyc_destination {
	const char *path;
	const struct cyc_format *format; /* NULL for a recording */
};

/* What --format, -o, --label, --budget and the like ask for. */
struct cyc_output_settings {
	const struct cyc_format *format;
	CYC_ARRAY(struct cyc_destination) files;
	const char *label;
	const char *source_dir;
	const char *annotate;
	enum cyc_view by;
	size_t limit;
	struct cyc_budgets budgets;
	CYC_ARRAY(const char *) budget_files;
};

extern const struct cyc_option cyc_output_options[];

void cyc_output_settings_release(struct cyc_output_settings *settings);

#endif
