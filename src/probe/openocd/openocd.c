/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The OpenOCD back end. The core is driven through its debug registers, as on any link, while OpenOCD's
 * polling is off; before and after, OpenOCD's idea of the core is put right.
 *
 * What must be undone is kept inside OpenOCD, in the dict _cyccnt, where the next run finds it after kill -9:
 * `polling` as it was, the `users` for whose sake it is off, and the cores that have `moved`. */
#include "probe/openocd/link.h"

#include "base/clock.h"
#include "base/text.h"
#include "probe/discovery.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A private OpenOCD examines its targets before it answers. */
#define FIRST_ANSWER_NS (30 * CYC_NS_PER_S)
#define WORD_TIMEOUT_NS (5 * CYC_NS_PER_MS)
#define WAIT_NS (2 * CYC_NS_PER_MS)
#define MAX_POLLS 100
#define STREAM_BATCH_NS (20 * CYC_NS_PER_MS)
#define MIN_STREAM_READS 15
#define MAX_STREAM_READS 256
#define TIMED_READS 4

/* Each connection has a current target of its own. */
#define CHOOSE_SCRIPT                                                                                        \
	"if {[info commands read_memory] eq {}} {return old}; "                                              \
	"set cores [lmap name [target names] {"                                                              \
	"if {[$name cget -type] ni {cortex_m hla_target}} continue; set name}]; "                            \
	"set core [lindex $cores %u]; "                                                                      \
	"if {$core ne {}} {targets $core}; "                                                                 \
	"return \"[llength $cores] $core\""

/* A high-level adapter enters SWD again only in a poll that follows a failed one. The result is catch's code.
 */
static const char reach_script[] =
	"set core [target current]\n"
	"if {![$core was_examined]} {catch {$core arp_examine}}\n"
	"if {[catch {read_memory 0xe000ed00 32 1}]} {catch {$core arp_poll}; catch {$core arp_poll}}\n"
	"catch {read_memory 0xe000ed00 32 1; read_memory 0xe000ed00 32 1; read_memory 0xe000ed00 32 1}";

/* With a data cache, only cacheable reads see variables as the core does, and not every target file asks for
 * them. A high-level adapter cannot make them. _cyccnt's entry `uncached` lists the cores to put back. */
static const char cache_script[] =
	"proc _cyccnt_cacheable {core bit} {\n"
	"  set dap [$core cget -dap]; set selected [string trim [$dap apsel]]\n"
	"  if {[catch {$dap apsel [$core cget -ap-num]}]} {$dap apsel 0}\n"
	"  set was [expr {[lindex [$dap apcsw] end] & 0x08000000}]\n"
	"  $dap apcsw $bit 0x08000000; $dap apsel $selected\n"
	"  return $was\n"
	"}\n"
	"set core [target current]\n"
	"if {[catch {read_memory 0xe000ed00 32 1} id] || [format %x [expr {$id >> 4 & 0xfff}]] ni {c27 d22 "
	"d23 d24}} return\n"
	"if {[$core cget -type] ne {cortex_m}} return\n"
	"if {![_cyccnt_cacheable $core 0x08000000]} {dict set ::_cyccnt uncached $core 1}";

/* A bare `poll` also looks at the core, so it must not follow a killed run: gdb would hear of our halt. */
static const char join_script[] =
	"if {![info exists ::_cyccnt]} {\n"
	"  catch poll state\n"
	"  set ::_cyccnt {polling on}\n"
	"  if {[string match {*polling: off*} $state]} {set ::_cyccnt {polling off}}\n"
	"}\n"
	"dict set ::_cyccnt users [target current] 1\n"
	"poll off";

static const char leave_script[] =
	"if {[dict exists $::_cyccnt uncached [target current]]} {\n"
	"  _cyccnt_cacheable [target current] 0\n"
	"}\n"
	"dict unset ::_cyccnt users [target current]\n"
	"if {![dict size [dict get $::_cyccnt users]]} {\n"
	"  poll [dict get $::_cyccnt polling]\n"
	"  unset ::_cyccnt\n"
	"  foreach name {run cacheable profile halted fetch} {catch {rename _cyccnt_$name {}}}\n"
	"}";

/* Registers that gdb has set, or `load` has, are only in OpenOCD's cache until it moves the core itself. */
static const char borrow_script[] =
	"if {[[target current] curstate] eq {halted} && [string match {*(dirty)*} [reg]]} step";

/* Only its own resume empties OpenOCD's register cache. That looks at the cached PC for a BKPT to skip. */
static const char return_halted_script[] =
	"set core [target current]\n"
	"set stale [dict exists $::_cyccnt moved $core]\n"
	"if {$stale && [$core curstate] eq {halted}} {reg pc force; resume; halt; set again 1}\n"
	"catch {$core arp_poll}\n"
	"if {$stale} {dict unset ::_cyccnt moved $core}\n"
	"info exists again";

static const char return_running_script[] =
	"set core [target current]\n"
	"if {[$core curstate] eq {halted}} {catch {$core arp_poll}}\n"
	"if {[dict exists $::_cyccnt moved $core]} {dict unset ::_cyccnt moved $core}";

/* OpenOCD serves a call when a poll finds the core newly halted by a BKPT and by nothing else. Its resume
 * masks no interrupts. A core that it knows to be halted has been stopped by the user. */
static const char semihosting_script[] = "set core [target current]\n"
					 "if {![string match *enabled* [arm semihosting]]} {return no}\n"
					 "if {[$core curstate] eq {halted}} {return no}\n"
					 "write_memory 0xe000ed30 32 0x15\n"
					 "$core arp_poll\n"
					 "if {[$core curstate] eq {halted}} resume\n"
					 "return yes";

static int explain(struct cyc_openocd *openocd, int status, struct cyc_error *err)
{
	if (status && status != CYC_FAULT && status != CYC_INVALID)
		cyc_openocd_child_explain(&openocd->rpc.child, err);
	/* OpenOCD never opens a probe again, so there is nothing to wait for. These are libusb's words for
	 * it. */
	if (status == CYC_NO_TARGET && (strstr(openocd->rpc.child.log, "No such device") ||
					strstr(openocd->rpc.child.log, "LIBUSB_ERROR_NO_DEVICE")))
		return cyc_probe_fail_unplugged(err);
	return status;
}

static int call(struct cyc_openocd *openocd, const char *script, char **result, struct cyc_error *err)
{
	return cyc_openocd_call(&openocd->rpc, script, CYC_OPENOCD_TIMEOUT_NS, result, err);
}

/* Not before the first batch: by then the journal is locked, so a second cyccnt that is turned away does not
 * turn polling on under the first. */
static int join(struct cyc_openocd *openocd, struct cyc_error *err)
{
	char *result;

	if (openocd->joined)
		return 0;
	openocd->joined = true;

	int status = call(openocd, join_script, &result, err);

	if (!status)
		status = call(openocd, cache_script, &result, err);
	return status ? status : call(openocd, cyc_openocd_batch_proc, &result, err);
}

static int run_batch(struct cyc_openocd *openocd, struct cyc_batch *batch, struct cyc_error *err)
{
	const uint32_t polls = (uint32_t)CYC_MIN(WAIT_NS / openocd->access_ns + 2, MAX_POLLS);
	const uint64_t timeout_ns =
		CYC_OPENOCD_TIMEOUT_NS +
		(batch->access_count + batch->value_count) * CYC_MAX(WORD_TIMEOUT_NS, 2 * openocd->access_ns);
	char script[CYC_OPENOCD_MAX_SCRIPT];
	char *result;
	int status = join(openocd, err);

	cyc_openocd_batch_script(batch, polls, script);
	if (!status)
		status = cyc_openocd_call(&openocd->rpc, script, timeout_ns, &result, err);
	if (!status)
		status = cyc_openocd_batch_take(batch, result, err);
	return status ? status : cyc_openocd_profile_mend_status(openocd, batch, err);
}

static void openocd_submit(struct cyc_link *link, struct cyc_batch *batch)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;

	batch->failed = link->failure.status == CYC_NO_PROBE ||
			explain(openocd, run_batch(openocd, batch, &link->failure), &link->failure);
}

static int reach_core(struct cyc_openocd *openocd, struct cyc_error *err)
{
	char *result;
	const int status = call(openocd, reach_script, &result, err);

	if (!status && strcmp(result, "0") != 0)
		return cyc_fail(err, CYC_NO_TARGET,
				"OpenOCD cannot reach %s; check the probe, the target's power and the wires",
				openocd->link.info.port);
	return status;
}

static int openocd_reconnect(struct cyc_link *link, struct cyc_error *err)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;

	return explain(openocd, reach_core(openocd, err), err);
}

static void openocd_get_version(struct cyc_link *link, char *text, size_t size)
{
	struct cyc_error ignored;
	char *result;

	if (!call((struct cyc_openocd *)link,
		  "format {%s, adapter %s} [version] [string trim [adapter name]]", &result, &ignored))
		cyc_text_copy(text, size, result);
}

static int openocd_borrow_core(struct cyc_link *link, struct cyc_error *err)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;
	char *result;

	return explain(openocd, call(openocd, borrow_script, &result, err), err);
}

static int openocd_return_core(struct cyc_link *link, bool halted, bool *halted_again, struct cyc_error *err)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;
	char *result;

	/* Nobody else will ask a private one. */
	if (openocd->rpc.child.pid)
		return 0;

	const int status = call(openocd, halted ? return_halted_script : return_running_script, &result, err);

	*halted_again = !status && halted && strcmp(result, "1") == 0;
	return status;
}

static int openocd_serve_semihosting(struct cyc_link *link, bool *served, struct cyc_error *err)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;
	char *result;
	const int status = call(openocd, semihosting_script, &result, err);

	*served = !status && strcmp(result, "yes") == 0;
	return explain(openocd, status, err);
}

static void openocd_close(struct cyc_link *link)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;
	struct cyc_openocd_rpc *rpc = &openocd->rpc;
	struct cyc_error ignored;
	char *result;

	/* Also a capture that a killed run has left on. */
	openocd->traces |= openocd->joined && !rpc->child.pid;
	cyc_openocd_swo_stop(link);
	cyc_openocd_profile_end(openocd);
	if (openocd->joined && !rpc->child.pid && !rpc->lost)
		call(openocd, leave_script, &result, &ignored);
	if (rpc->socket >= 0)
		close(rpc->socket);
	cyc_openocd_child_stop(&rpc->child, rpc->lost);
	free(openocd);
}

static int choose_core(struct cyc_openocd *openocd, struct cyc_error *err)
{
	struct cyc_link_info *info = &openocd->link.info;
	char script[sizeof(CHOOSE_SCRIPT) + 16];
	char *result;

	snprintf(script, sizeof(script), CHOOSE_SCRIPT, info->core);

	const int status = cyc_openocd_call(&openocd->rpc, script,
					    openocd->rpc.child.pid ? FIRST_ANSWER_NS : CYC_OPENOCD_TIMEOUT_NS,
					    &result, err);

	if (status && openocd->rpc.child.pid)
		return cyc_openocd_child_fail_start(&openocd->rpc.child, err);
	if (status)
		return status;
	if (strcmp(result, "old") == 0)
		return cyc_fail(err, CYC_UNSUPPORTED, "this OpenOCD is too old; cyccnt needs 0.12 or later");

	const unsigned long count = strtoul(result, &result, 10);

	if (!count)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"OpenOCD has no Cortex-M target; give it the chip's file too, as in -f "
				"target/stm32f4x.cfg");
	if (info->core >= count)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"OpenOCD has no core %u; its last Cortex-M target is --core %lu", info->core,
				count - 1);
	cyc_text_copy(info->port, sizeof(info->port), cyc_text_clean(result + strspn(result, " ")));
	return 0;
}

static int advise(struct cyc_openocd *openocd, struct cyc_error *err)
{
	struct cyc_link_info *info = &openocd->link.info;
	char *result;
	const int status = call(openocd, "[target current] cget -type", &result, err);

	if (!status && strcmp(result, "hla_target") == 0)
		cyc_text_copy(info->advice, sizeof(info->advice),
			      "OpenOCD's high-level adapter driver samples slowly, and reads stale variables "
			      "behind a "
			      "data cache; for an ST-Link, give OpenOCD interface/stlink-dap.cfg");
	return status;
}

static int attach(struct cyc_openocd *openocd, struct cyc_error *err)
{
	struct cyc_link_info *info = &openocd->link.info;
	int status = choose_core(openocd, err);
	const uint64_t start = cyc_clock_now();

	if (!status)
		status = reach_core(openocd, err);
	openocd->access_ns = (cyc_clock_now() - start) / TIMED_READS + 1;
	info->reads_per_packet =
		CYC_MIN(CYC_MAX(STREAM_BATCH_NS / openocd->access_ns, MIN_STREAM_READS), MAX_STREAM_READS);
	info->depth = 1;
	info->is_indirect = true;
	return status ? status : advise(openocd, err);
}

/* address is NULL for a private OpenOCD. */
static int open_link(const struct cyc_link_info *info, const struct cyc_openocd_address *address,
		     const char *setup, const struct cyc_probe_options *options, struct cyc_link **link,
		     struct cyc_error *err)
{
	static const struct cyc_link_ops link_ops = {
		.submit = openocd_submit,
		.reconnect = openocd_reconnect,
		.close = openocd_close,
		.get_version = openocd_get_version,
		.swo_start = cyc_openocd_swo_start,
		.swo_read = cyc_openocd_swo_read,
		.swo_stop = cyc_openocd_swo_stop,
		.sample = cyc_openocd_sample,
		.borrow_core = openocd_borrow_core,
		.return_core = openocd_return_core,
		.serve_semihosting = openocd_serve_semihosting,
	};
	struct cyc_openocd *openocd = calloc(1, sizeof(*openocd));

	if (!openocd)
		return cyc_fail_memory(err);
	openocd->link.ops = &link_ops;
	openocd->link.info = *info;
	openocd->link.info.wiped_comparators = !address;
	openocd->rpc.socket = -1;

	struct cyc_openocd_rpc *rpc = &openocd->rpc;
	int status = address ? cyc_openocd_connect(rpc, address, err)
			     : cyc_openocd_child_start(&rpc->child, setup, options, &rpc->socket, err);

	if (!status)
		status = attach(openocd, err);
	if (explain(openocd, status, err)) {
		openocd_close(&openocd->link);
		return status;
	}
	if (address)
		snprintf(openocd->link.info.name, sizeof(info->name), "openocd:%s", openocd->rpc.peer);
	*link = &openocd->link;
	return 0;
}

/* A private OpenOCD has no address, so the files stand for the probe: the last by name, all by an FNV-1a hash
 * of where they are. */
static void name_by_files(const struct cyc_probe_options *options, struct cyc_link_info *info)
{
	const char *last = options->openocd_configs[options->openocd_config_count - 1];
	uint32_t hash = 0x811c9dc5U;

	for (size_t i = 0; i < options->openocd_config_count; i++) {
		char resolved[PATH_MAX];
		const char *path = options->openocd_configs[i];

		for (const char *c = realpath(path, resolved) ? resolved : path; *c; c++)
			hash = (hash ^ (uint8_t)*c) * 0x01000193U;
	}
	snprintf(info->name, sizeof(info->name), "openocd@%.64s-%08x", basename(last), hash);
	cyc_text_clean(info->name);
}

static int check_options(const struct cyc_probe_options *options, struct cyc_error *err)
{
	const bool starts = options->openocd_config_count;

	if (options->usb_path[0] || (starts && (options->id[0] || (options->kind != CYC_PROBE_ANY &&
								   options->kind != CYC_PROBE_OPENOCD))))
		return cyc_fail(
			err, CYC_INVALID,
			"OpenOCD's files choose the probe, so leave out %s; 'adapter serial' in a file "
			"picks one of several",
			options->usb_path[0] ? "--usb-path" : "--probe");
	if (options->has_ap)
		return cyc_fail(
			err, CYC_INVALID,
			"OpenOCD's files choose the access port; pick one of its targets with --core");
	if (options->speed_hz && !starts)
		return cyc_fail(
			err, CYC_INVALID,
			"a running OpenOCD sets the SWD clock itself; use its 'adapter speed' command");
	return 0;
}

int cyc_openocd_open(const struct cyc_probe_options *options, struct cyc_link **link, struct cyc_error *err)
{
	struct cyc_link_info info = { .product = "OpenOCD",
				      .core = options->core,
				      .speed_hz = options->speed_hz };
	struct cyc_openocd_address address;
	char setup[80] = "";
	int status = check_options(options, err);

	if (!status)
		status = cyc_openocd_parse_address(options->id, &address, err);
	if (status || !options->openocd_config_count)
		return status ? status : open_link(&info, &address, NULL, options, link, err);
	name_by_files(options, &info);
	if (options->speed_hz)
		snprintf(setup, sizeof(setup), "lappend post_init_commands {adapter speed %u}",
			 options->speed_hz / 1000);
	return open_link(&info, NULL, setup, options, link, err);
}
