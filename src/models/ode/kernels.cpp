#include "kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ode/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ensift::models::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, lane_padding>;

HWY_INLINE auto weighted_stages(const double* entry, Index stride, std::span<const double> weights) {
  const Tag tag;
  auto sum = hn::Zero(tag);
  for (const double weight : weights) {
    sum = hn::MulAdd(hn::Set(tag, weight), hn::LoadU(tag, entry), sum);
    entry += stride;
  }
  return sum;
}

void combine_in_lanes(LaneArrays lanes, std::span<const double> weights) {
  const Tag tag;
  const Index size = lanes.rows * lanes.states;
  for (Index row = 0; row < lanes.rows; row += static_cast<Index>(hn::Lanes(tag))) {
    const auto step = hn::LoadU(tag, lanes.step + row);
    for (Index i = row; i < size; i += lanes.rows) {
      const auto slope = weighted_stages(lanes.stages + i, size, weights);
      hn::StoreU(hn::MulAdd(step, slope, hn::LoadU(tag, lanes.y + i)), tag, lanes.point + i);
    }
  }
}

bool control_in_lanes(LaneArrays lanes, std::span<const double> errors, double tolerance) {
  const Tag tag;
  const auto number = [&](double value) HWY_ATTR { return hn::Set(tag, value); };
  const auto zero = hn::Zero(tag);
  const Index size = lanes.rows * lanes.states;
  const double* last_stage = lanes.stages + (std::ssize(errors) - 1) * size;
  bool unfinished = false;
  for (Index row = 0; row < lanes.rows; row += static_cast<Index>(hn::Lanes(tag))) {
    const auto step = hn::LoadU(tag, lanes.step + row);
    const auto span = hn::LoadU(tag, lanes.span + row);
    // A state that leaves zero has no size yet to judge its error by, so one short step passes.
    const auto birth =
        hn::IfThenElse(hn::Le(step, hn::Mul(span, number(1e-4))), number(1e100), number(1e-300));
    auto squares = zero;
    for (Index i = row; i < size; i += lanes.rows) {
      const auto peak = hn::LoadU(tag, lanes.peak + i);
      const auto floor = hn::IfThenElse(hn::Eq(peak, zero), birth, hn::Mul(peak, number(1e-3)));
      const auto error = hn::Div(weighted_stages(lanes.stages + i, size, errors),
                                 hn::Add(hn::Abs(hn::LoadU(tag, lanes.point + i)), floor));
      squares = hn::MulAdd(error, error, squares);
    }
    const auto error = hn::Mul(hn::Sqrt(squares), hn::Mul(step, number(1 / tolerance)));
    const auto moving = hn::Gt(step, zero);
    const auto accepted = hn::And(moving, hn::Le(error, number(1)));
    for (Index i = row; i < size; i += lanes.rows) {
      const auto y = hn::IfThenElse(accepted, hn::LoadU(tag, lanes.point + i), hn::LoadU(tag, lanes.y + i));
      hn::StoreU(y, tag, lanes.y + i);
      hn::StoreU(hn::Max(hn::Abs(y), hn::LoadU(tag, lanes.peak + i)), tag, lanes.peak + i);
      hn::StoreU(hn::IfThenElse(accepted, hn::LoadU(tag, last_stage + i), hn::LoadU(tag, lanes.stages + i)),
                 tag, lanes.stages + i);
    }
    // The next step is 0.9 error^(-1/4) times this one, within 0.2 to 5; a NaN error gives the least.
    const auto growth = hn::Div(number(0.9), hn::Sqrt(hn::Sqrt(hn::Max(error, number(1e-3)))));
    auto next = hn::Mul(step, hn::IfThenElse(hn::Lt(error, number(400)), growth, number(0.2)));
    // A step that the interval's end cut short says little about a longer one.
    const auto wish = hn::LoadU(tag, lanes.wish + row);
    next = hn::IfThenElse(hn::And(accepted, hn::Lt(step, wish)), hn::Max(next, wish), next);
    next = hn::IfThenElse(moving, next, wish);
    const auto left = hn::Sub(hn::LoadU(tag, lanes.left + row), hn::IfThenElseZero(accepted, step));
    const auto going = hn::And(hn::Gt(left, zero), hn::Gt(next, hn::Mul(span, number(1e-20))));
    hn::StoreU(next, tag, lanes.wish + row);
    hn::StoreU(left, tag, lanes.left + row);
    hn::StoreU(hn::IfThenElseZero(hn::And(moving, going), hn::Min(next, left)), tag, lanes.step + row);
    unfinished = unfinished || !hn::AllFalse(tag, hn::And(moving, going));
  }
  return unfinished;
}

}  // namespace ensift::models::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ensift::models {

HWY_EXPORT(combine_in_lanes);
HWY_EXPORT(control_in_lanes);

void combine_stages(const LaneArrays& lanes, std::span<const double> weights) {
  HWY_DYNAMIC_DISPATCH(combine_in_lanes)(lanes, weights);
}

bool control_steps(const LaneArrays& lanes, std::span<const double> errors, double tolerance) {
  return HWY_DYNAMIC_DISPATCH(control_in_lanes)(lanes, errors, tolerance);
}

}  // namespace ensift::models
#endif
