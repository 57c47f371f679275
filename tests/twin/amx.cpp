/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded into gdb, this imitates an x86-64 host with AMX. Such a host's extended register state is larger
 * than gdb 13 and older expect, so Linux refuses to write it, and every call into the program fails.
 */
#include <cerrno>
#include <cstdarg>
#include <dlfcn.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/types.h>

extern "C" long ptrace(__ptrace_request request, ...) noexcept // NOLINT(cert-dcl50-cpp)
{
	static const auto real = reinterpret_cast<decltype(&ptrace)>(dlsym(RTLD_NEXT, "ptrace"));
	va_list arguments;

	va_start(arguments, request);
	const pid_t pid = va_arg(arguments, pid_t);
	const long address = va_arg(arguments, long);
	void *const data = va_arg(arguments, void *);
	va_end(arguments);

	if (request == PTRACE_SETREGSET && address == NT_X86_XSTATE) {
		errno = EFAULT;
		return -1;
	}
	return real(request, pid, address, data);
}
