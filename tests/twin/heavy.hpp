/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Swells the kernel's own compilation unit with template instances, as the real headers do. */
#ifndef TWIN_HEAVY_HPP
#define TWIN_HEAVY_HPP

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace heavy
{
template <int N> struct Tile {
	int value;
};

template <int N> size_t use()
{
	std::vector<Tile<N>> list(1);
	std::map<std::string, Tile<N>> by_name;
	std::unordered_map<int, std::vector<Tile<N>>> by_number;

	list.push_back(by_name["tile"]);
	by_number[N] = list;
	return by_number.size();
}

template <int... N> size_t use_all(std::integer_sequence<int, N...> /* numbers */)
{
	return (use<N>() + ...);
}

template size_t use_all(std::make_integer_sequence<int, 64>);
} // namespace heavy

#endif
