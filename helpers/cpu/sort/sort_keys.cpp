// Plain loops, which the compiler vectorises for each target.
#include "helpers/cpu/sort/sort_keys.h"

#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/sort/sort_keys.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/order/key_function-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename Key>
using Widened = std::conditional_t<sizeof(Key) == 8, int64_t, int32_t>;

/// Undoes KeyRule::key_of.
template <bool IsFloat, typename Key>
HWY_INLINE Key element_of(Key key, Key flip) {
  if constexpr (!IsFloat) return static_cast<Key>(key ^ flip);
  const auto value = static_cast<Key>((key ^ flip) - flip);
  return value < 0 ? static_cast<Key>(-value | hwy::LimitsMin<Key>()) : value;
}

template <typename Key, bool IsFloat>
KeySummary encode(std::byte* keys, const std::byte* elements, int64_t count, const KeyRule& shared_rule) {
  const KeyRule rule = shared_rule;
  HWY_ASSUME((rule.infinity != 0) == IsFloat);
  Key low = hwy::LimitsMax<Key>();
  Key high = hwy::LimitsMin<Key>();
  Key set_in_any = 0;
  Key set_in_all = -1;
  Key lost = 0;
  TADPOLE_INDEPENDENT_ITERATIONS
  for (int64_t n = 0; n < count; ++n) {
    const Key bits = as<Key>(elements)[n];
    const Key key = rule.key_of(static_cast<std::make_unsigned_t<Key>>(bits));
    as<Widened<Key>>(keys)[n] = key;
    low = key < low ? key : low;
    high = key > high ? key : high;
    set_in_any |= key;
    set_in_all &= key;
    lost |= bits ^ element_of<IsFloat>(key, static_cast<Key>(rule.flip));
  }
  return {{low, high}, set_in_any, set_in_all, lost != 0};
}

template <typename Key, bool IsFloat>
void decode(std::byte* elements, const std::byte* keys, int64_t count, const KeyRule& rule) {
  const auto flip = static_cast<Key>(rule.flip);
  TADPOLE_INDEPENDENT_ITERATIONS
  for (int64_t n = 0; n < count; ++n)
    as<Key>(elements)[n] = element_of<IsFloat>(static_cast<Key>(as<Widened<Key>>(keys)[n]), flip);
}

KeyCodec pick_key_codec(const KeyRule& rule) {
  return pick_by_rule(rule, []<typename Key, bool IsFloat>(Key, std::bool_constant<IsFloat>) -> KeyCodec {
    return {encode<Key, IsFloat>, decode<Key, IsFloat>};
  });
}

template <typename Key, typename Ticket>
void make_tickets(std::byte* tickets, const std::byte* keys, int64_t begin, int64_t end,
                  TicketLayout layout) {
  auto position = static_cast<Ticket>(begin);
  TADPOLE_INDEPENDENT_ITERATIONS
  for (int64_t n = begin; n < end; ++n) as<Ticket>(tickets)[n] = layout.ticket(as<Key>(keys)[n], position++);
}

template <typename Ticket>
bool has_ties(const std::byte* bytes, int64_t count, TicketLayout layout) {
  const Ticket* tickets = as<Ticket>(bytes);
  const Ticket distance_bits = ~layout.position(Ticket{-1});
  Ticket ties = 0;
  for (int64_t n = 1; n < count; ++n) ties |= ((tickets[n - 1] ^ tickets[n]) & distance_bits) == 0 ? -1 : 0;
  return ties != 0;
}

template <typename Ticket>
void take_positions(int64_t* positions, const std::byte* tickets, int64_t count, TicketLayout layout) {
  TADPOLE_INDEPENDENT_ITERATIONS
  for (int64_t n = 0; n < count; ++n) positions[n] = layout.position(as<Ticket>(tickets)[n]);
}

TicketKernels pick_ticket_kernels(int64_t key_width, int64_t ticket_width) {
  const auto of = [&]<typename Ticket>(Ticket) -> TicketKernels {
    return {key_width == 4 ? make_tickets<int32_t, Ticket> : make_tickets<int64_t, Ticket>, has_ties<Ticket>,
            take_positions<Ticket>};
  };
  return ticket_width == 4 ? of(int32_t{}) : of(int64_t{});
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_key_codec);
HWY_EXPORT(pick_ticket_kernels);

KeyCodec key_codec(const KeyRule& rule) {
  return TADPOLE_DISPATCH(pick_key_codec)(rule);
}

TicketKernels ticket_kernels(int64_t key_width, int64_t ticket_width) {
  return TADPOLE_DISPATCH(pick_ticket_kernels)(key_width, ticket_width);
}

}  // namespace tadpole::kernels
#endif
