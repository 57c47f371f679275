/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A batch as Tcl, and its outcome. It needs only commands that high-level adapters have too. */
#include "probe/openocd/link.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DHCSR 0xe000edf0U
#define DHCSR_C_HALT 0x2U
#define AIRCR 0xe000ed0cU

/* Each access is a kind, a group, an address and two operands. Kind m is a write that lets the core move,
 * behind OpenOCD's back. The result is "ok" with the words read and a 0 or 1 for each wait that ran; or, with
 * the number of accesses that ran, "fault" if the core still answers and "lost" if not. */
const char cyc_openocd_batch_proc[] =
	"proc _cyccnt_run {polls args} {\n"
	"  set out ok; set done 0; set skipped -1\n"
	"  if {![catch {foreach {kind group address a b} $args {\n"
	"    if {$group == $skipped} {\n"
	"    } elseif {$kind eq {r}} {\n"
	"      for {} {$a} {incr a -1} {append out { } [read_memory $address 32 1]}\n"
	"    } elseif {$kind eq {b}} {\n"
	"      append out { } [read_memory $address 32 $a]\n"
	"    } elseif {$kind eq {u}} {\n"
	"      for {set i $polls} {$i && ([read_memory $address 32 1] & $b) != $a} {incr i -1} {}\n"
	"      if {$i} {append out { 1}} else {append out { 0}; set skipped $group}\n"
	"    } else {\n"
	"      if {$kind eq {m}} {dict set ::_cyccnt moved [target current] 1}\n"
	"      write_memory $address 32 $a\n"
	"    }\n"
	"    incr done\n"
	"  }}]} {return $out}\n"
	"  if {[catch {read_memory 0xe000ed00 32 1}]} {return \"lost $done\"}\n"
	"  return \"fault $done\"\n"
	"}";

static char kind_of(const struct cyc_access *access)
{
	if (access->kind == CYC_ACCESS_READ)
		return 'r';
	if (access->kind == CYC_ACCESS_BLOCK)
		return 'b';
	if (access->kind == CYC_ACCESS_WAIT)
		return 'u';
	return access->address == AIRCR || (access->address == DHCSR && !(access->value & DHCSR_C_HALT))
		       ? 'm'
		       : 'w';
}

void cyc_openocd_batch_script(const struct cyc_batch *batch, uint32_t polls, char *script)
{
	int used = snprintf(script, CYC_OPENOCD_MAX_SCRIPT, "_cyccnt_run %u", polls);

	for (size_t i = 0; i < batch->access_count; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		used += snprintf(script + used, CYC_OPENOCD_MAX_SCRIPT - (size_t)used, " %c %u %#x %#x %#x",
				 kind_of(access), access->group, access->address,
				 access->count ? access->count : access->value, access->mask);
	}
}

static bool take_word(const char **text, uint32_t *word)
{
	char *end;

	if ((*text)[0] != ' ' || (*text)[1] < '0' || (*text)[1] > '9')
		return false;

	const unsigned long long value = strtoull(*text, &end, 0);

	*text = end;
	*word = (uint32_t)value;
	return value <= UINT32_MAX;
}

static bool take_values(struct cyc_batch *batch, const char *text)
{
	for (size_t i = 0; i < batch->access_count; i++) {
		const struct cyc_access *access = &batch->accesses[i];
		uint32_t met = 1;

		if (!cyc_batch_met(batch, access->group))
			continue;
		if (access->kind == CYC_ACCESS_WAIT && (!take_word(&text, &met) || met > 1))
			return false;
		if (!met)
			cyc_batch_miss(batch, i);
		for (size_t j = 0; j < access->count; j++) {
			if (!take_word(&text, &batch->values[access->slot + j]))
				return false;
		}
	}
	return !*text;
}

int cyc_openocd_batch_take(struct cyc_batch *batch, const char *result, struct cyc_error *err)
{
	const char *rest = result + strcspn(result, " ");
	const bool lost = strncmp(result, "lost ", 5) == 0;
	uint32_t done;

	if (rest == result + 2 && strncmp(result, "ok", 2) == 0 && take_values(batch, rest))
		return 0;
	if ((!lost && strncmp(result, "fault ", 6) != 0) || !take_word(&rest, &done) || *rest ||
	    done >= batch->access_count)
		return cyc_fail(err, CYC_GARBLED, "OpenOCD's answer does not fit what it was asked");
	batch->completed = done;
	if (lost)
		return cyc_fail(
			err, CYC_NO_TARGET,
			"OpenOCD cannot reach the core; check the probe, the target's power and the wires");
	return cyc_fail(err, CYC_FAULT,
			"OpenOCD failed to %s 0x%08x; that memory may be missing, protected or unclocked",
			batch->accesses[done].kind == CYC_ACCESS_WRITE ? "write to" : "read",
			batch->accesses[done].address);
}
