/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/commands.h"
#include "cli/session.h"
#include "probe/discovery.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static int print_json(const cyc_probe_list *list, struct cyc_error *err)
{
	json_t *probes = json_array();
	json_t *root = json_pack("{si so}", "schema", 1, "probes", probes);
	int failed = !root;

	for (size_t i = 0; i < list->count && !failed; i++) {
		const struct cyc_probe *probe = &list->items[i];
		char selector[CYC_SELECTOR_SIZE];
		char id[16];

		cyc_probe_selector(probe, selector, sizeof(selector));
		snprintf(id, sizeof(id), "%04x:%04x", probe->vendor_id, probe->product_id);
		failed = json_array_append_new(
			probes, json_pack("{ss ss ss ss ss ss sb}", "kind", cyc_probe_kind_name(probe->kind),
					  "serial", probe->serial, "usb_path", probe->usb_path, "usb_id", id,
					  "product", probe->product, "selector", selector, "accessible",
					  !probe->denied));
	}
	if (!failed) {
		json_dumpf(root, stdout, JSON_INDENT(2));
		putchar('\n');
	}
	json_decref(root);
	return failed ? cyc_fail_memory(err) : 0;
}

static void print_text(const cyc_probe_list *list)
{
	if (list->count)
		printf("%-9s  %-24s  %-8s  %-36s  %s\n", "KIND", "SERIAL", "USB PATH", "SELECT WITH",
		       "PRODUCT");
	else
		fputs("cyccnt: no probe is attached\n", stderr);
	for (size_t i = 0; i < list->count; i++) {
		const struct cyc_probe *probe = &list->items[i];
		char selector[CYC_SELECTOR_SIZE];

		cyc_probe_selector(probe, selector, sizeof(selector));
		printf("%-9s  %-24s  %-8s  %-36s  %s%s\n", cyc_probe_kind_name(probe->kind),
		       probe->serial[0] ? probe->serial : "(none)", probe->usb_path, selector, probe->product,
		       probe->denied ? " (no permission; 'cyccnt info' gives the udev rule)" : "");
	}
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	bool json = false;
	const struct cyc_option_group groups[] = { { "Options", cyc_text_or_json_options, &json }, { 0 } };
	struct cyc_operands operands;
	cyc_probe_list list = { 0 };
	int status = cyc_options_parse(command, groups, argc, argv, &operands, err);

	if (!status)
		status = cyc_probe_scan(&list, err);
	if (!status && json)
		status = print_json(&list, err);
	else if (!status)
		print_text(&list);
	free(list.items);
	return status;
}

const struct cyc_command cyc_command_probes = {
	.name = "probes",
	.operands = "",
	.summary = "list the attached probes",
	.details = "Lists the probes on USB, each with the option that selects it.",
	.run = run,
};
