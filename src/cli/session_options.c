/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/session.h"

#include "base/units.h"

#include <string.h>

#define SLOWEST_CLOCK_HZ 1000

int cyc_elf_list_add(struct cyc_elf_list *list, const char *text, struct cyc_error *err)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->files[i], text) == 0)
			return 0;
	if (list->count == CYC_IMAGE_MAX_FILES)
		return cyc_fail(err, CYC_INVALID, "it can be given %d times at most", CYC_IMAGE_MAX_FILES);
	list->files[list->count++] = text;
	return 0;
}

static int add_elf(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_elf_list_add(&((struct cyc_session *)settings)->elf, text, err);
}

static int set_offset(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_offset(text, &((struct cyc_session *)settings)->offset, err);
}

static int set_force(void *settings, const char *text, struct cyc_error *err)
{
	(void)text;
	(void)err;
	((struct cyc_session *)settings)->request.force = true;
	return 0;
}

int cyc_session_parse_clock(const char *text, uint64_t *hz, struct cyc_error *err)
{
	const int status = cyc_parse_frequency(text, hz, err);

	if (!status && *hz < SLOWEST_CLOCK_HZ)
		return cyc_fail(err, CYC_INVALID,
				"'%s' is too slow for a core; a bare number is hertz, so write 168MHz", text);
	return status;
}

static int set_clock(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_session_parse_clock(text, &((struct cyc_session *)settings)->request.clock_hz, err);
}

const struct cyc_option cyc_image_options[] = {
	{ "elf", 'e', "FILE", "the firmware, as FILE[@OFFSET]; may be repeated", add_elf },
	{ "offset", 0, "N", "the firmware runs N bytes from its link address", set_offset },
	{ "force", 0, NULL, "use the ELF even if it differs from the target's flash", set_force },
	{ "clock", 0, "168MHz", "the core clock, instead of measuring it", set_clock },
	{ 0 },
};

#define PROBE_SETTER(name)                                                                                   \
	static int set_##name(void *settings, const char *text, struct cyc_error *err)                       \
	{                                                                                                    \
		return cyc_probe_set_##name(&((struct cyc_session *)settings)->probe, text, err);            \
	}

PROBE_SETTER(selector)
PROBE_SETTER(usb_path)
PROBE_SETTER(core)
PROBE_SETTER(ap)
PROBE_SETTER(speed)
PROBE_SETTER(swo)

static int add_openocd_config(void *settings, const char *text, struct cyc_error *err)
{
	struct cyc_probe_options *probe = &((struct cyc_session *)settings)->probe;

	if (!text[0])
		return cyc_fail(err, CYC_INVALID, "the name of the file is empty");
	if (probe->openocd_config_count == CYC_MAX_OPENOCD_CONFIGS)
		return cyc_fail(err, CYC_INVALID,
				"it can be given %d times at most; let one file source the rest",
				CYC_MAX_OPENOCD_CONFIGS);
	probe->openocd_configs[probe->openocd_config_count++] = text;
	return 0;
}

const struct cyc_option cyc_probe_option_table[] = {
	{ "probe", 'p', "KIND[:ID]", "cmsis-dap, jlink, stlink [:SERIAL]; openocd [:HOST:PORT]",
	  set_selector },
	{ "openocd-config", 'f', "FILE", "start an OpenOCD with this file; may be repeated",
	  add_openocd_config },
	{ "usb-path", 0, "BUS-PORT", "the probe in this socket", set_usb_path },
	{ "core", 0, "N", "which core of the chip (0)", set_core },
	{ "ap", 0, "N", "which access port (the first with a core)", set_ap },
	{ "speed", 0, "4MHz", "the SWD clock; auto takes the highest that works", set_speed },
	{ "swo", 0, "BAUD", "use the SWO pin at about this rate, such as 2M", set_swo },
	{ 0 },
};

static int set_text_or_json(void *settings, const char *text, struct cyc_error *err)
{
	if (strcmp(text, "text") != 0 && strcmp(text, "json") != 0)
		return cyc_fail(err, CYC_INVALID, "this command prints text or json, not '%s'", text);
	*(bool *)settings = strcmp(text, "json") == 0;
	return 0;
}

const struct cyc_option cyc_text_or_json_options[] = {
	{ "format", 0, "NAME", "text or json", set_text_or_json },
	{ 0 },
};

int cyc_session_parse(struct cyc_session *session, const struct cyc_command *command,
		      const struct cyc_option *options, int argc, char **argv, struct cyc_operands *operands,
		      struct cyc_error *err)
{
	const struct cyc_option_group groups[] = {
		{ "Options", options, &session->request },
		{ "Firmware", cyc_image_options, session },
		{ "Probe", cyc_probe_option_table, session },
		{ "Daemon", cyc_remote_options, &session->remote },
		{ 0 },
	};

	return cyc_output_parse(&session->output, command, groups, argc, argv, operands, err);
}

int cyc_session_set_method(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_request_set_method(settings, text, err);
}

int cyc_session_set_count(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_integer(text, 1, CYC_MAX_CALLS, &((struct cyc_request *)settings)->count, err);
}

int cyc_session_set_duration(void *settings, const char *text, struct cyc_error *err)
{
	uint64_t *ns = &((struct cyc_request *)settings)->duration_ns;
	const int status = cyc_parse_duration(text, ns, err);

	return status || *ns ? status : cyc_fail(err, CYC_INVALID, "the time must be above zero");
}

int cyc_session_set_timeout(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_duration(text, &((struct cyc_request *)settings)->timeout_ns, err);
}

int cyc_session_set_freeze(void *settings, const char *text, struct cyc_error *err)
{
	if (strcmp(text, "timers") != 0)
		return cyc_fail(err, CYC_INVALID, "only 'timers' can be frozen, not '%s'", text);
	((struct cyc_request *)settings)->freeze_timers = true;
	return 0;
}
