"""A set of positions is one integer, so a million items are combined by a single operation."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

_ANY_BIT = bytes([0, *[1] * 255])


def from_positions(positions: Collection[int], size: int) -> int:
    if len(positions) * 32 > size > 0:  # For many, spelling out the binary digits is quicker.
        digits = bytearray(b"0") * size
        for position in positions:
            digits[position] = 49
        return int(digits[::-1], 2)
    data = bytearray(size // 8 + 1)
    set_in(data, positions)
    return int.from_bytes(data, "little")


def set_in(data: bytearray | memoryview, positions: Iterable[int]) -> None:
    for position in positions:
        data[position >> 3] |= 1 << (position & 7)


def newest_first(bits: int) -> Iterator[int]:
    data = bits.to_bytes((bits.bit_length() + 7) // 8, "little")
    marks, end = data.translate(_ANY_BIT), len(data)
    while (end := marks.rfind(1, 0, end)) >= 0:
        byte = data[end]
        while byte:
            bit = byte.bit_length() - 1
            byte ^= 1 << bit
            yield end * 8 + bit


def oldest_first(bits: int) -> list[int]:
    return list(newest_first(bits))[::-1]


def among(bits: int, positions: Iterable[int], size: int) -> list[int]:
    """Those of the positions that are in the set."""
    data = bits.to_bytes(size // 8 + 1, "little")
    return [position for position in positions if data[position >> 3] >> (position & 7) & 1]


def without(bits: int, others: int) -> int:
    return bits ^ (bits & others)  # Quicker than `& ~`, which makes a negative number.


class Tally:
    """A small score for every position, kept as one set for each of the scores' binary digits."""

    def __init__(self) -> None:
        self.digits = [0] * 24

    def add(self, bits: int, amount: int) -> None:
        for place in range(amount.bit_length()):
            carry = bits if amount >> place & 1 else 0
            while carry:
                digit = self.digits[place]
                self.digits[place], carry = digit ^ carry, digit & carry
                place += 1

    def best(self, within: int, count: int) -> list[int]:
        """The positions with the highest scores, in no order. Of equals, the newest."""
        chosen = 0
        for digit in reversed(self.digits):
            higher = within & digit
            if (found := higher.bit_count()) >= count:
                within = higher
            elif found:
                chosen, within, count = chosen | higher, within ^ higher, count - found
        return [*newest_first(chosen), *islice(newest_first(within), count)]
