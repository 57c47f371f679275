/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands, in the order of the help. Each is `const struct cyc_command cyc_command_NAME` in cmd_NAME.c.
 */
#ifndef CYC_CLI_COMMANDS_H
#define CYC_CLI_COMMANDS_H

#include "cli/cli.h"

/* clang-format off */
#define CYC_COMMANDS(X) \
	X(probes) \
	X(info) \
	X(measure) \
	X(tree) \
	X(sample) \
	X(top) \
	X(irq) \
	X(watch) \
	X(decode) \
	X(ascend) \
	X(report) \
	X(diff) \
	X(boards) \
	X(lend) \
	X(selftest) \
	X(setup) \
	/* end */
/* clang-format on */

#define CYC_DECLARE_COMMAND(name) extern const struct cyc_command cyc_command_##name;
CYC_COMMANDS(CYC_DECLARE_COMMAND)

#endif
