/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Nearly all of its time is inside one function, so that whatever happens, happens in a call. */
#include "field.h"

KEEP void slow(uint32_t turns)
{
	burn(turns);
}

int main(void)
{
	for (uint32_t i = 0;; i++)
		slow(3000 + i % 64);
}
