#include "field_library.hpp"

#include <ensift/symbolic/algebra.hpp>
#include <ensift/symbolic/partial.hpp>

#include "axis_weights.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace ensift::discovery {
namespace {

using Names = std::vector<std::string>;

class Library {
 public:
  Library(const Names& fields, const std::string& axes, int degree)
      : fields_(fields), axes_(axes), degree_(degree) {}

  std::vector<Term> terms() && {
    for (const Expression& monomial : monomials(degree_)) offer(monomial, 0);
    if (degree_ == 0) return terms_;
    // Transport: u_x, u*u_x, v*u_x.
    for (const Expression& factor : monomials(degree_ - 1)) {
      for (const Expression& slope : partials(1)) offer(factor * slope, 1);
    }
    for (int order = 2; order <= highest_derivative; ++order) offer_divergences(order);
    if (degree_ == 2) {
      // What the divergences leave out at second order: u_x^2, u_x*v_y, v*u_xx.
      for (const Expression& slope : partials(1)) {
        for (const Expression& other : partials(1)) offer(slope * other, 3);
      }
      for (const Expression& factor : monomials(1)) {
        for (const Expression& curvature : partials(2)) offer(factor * curvature, 3);
      }
    }
    return terms_;
  }

 private:
  [[nodiscard]] std::vector<Expression> monomials(int degree) const {
    return symbolic::monomials(fields_, degree);
  }

  [[nodiscard]] std::vector<Expression> partials(int order) const {
    std::vector<Expression> all;
    for (const std::string& field : fields_) {
      for (const std::string& axes : derivatives_of_order(axes_, order)) {
        all.push_back(symbolic::Partial{field, axes}.symbol());
      }
    }
    return all;
  }

  /// Every derivative of a field; of a monomial, those that laws of diffusion and dispersion have.
  void offer_divergences(int order) {
    for (const Expression& monomial : monomials(degree_)) {
      const bool one_field = symbolic::symbols_of(monomial).size() == 1;
      if (degree_ > (one_field ? (order == 2 ? 5 : 3) : (order == 2 ? 3 : 0))) continue;
      for (const std::string& axes : derivatives_of_order(axes_, order)) {
        const bool mixed = axes.front() != axes.back();
        if (mixed && degree_ > 1 && (order > 2 || !one_field)) continue;
        offer(symbolic::along(monomial, axes, fields_), order + (mixed ? 0.5 : 0));
      }
    }
  }

  /// Each differentiation costs what it takes to name its axis, and one more.
  void offer(const Expression& shape, double order) {
    if (!seen_.insert(shape).second) return;
    const double each = 1 + 2 * std::log(1.0 + static_cast<double>(axes_.size()));
    // Between models that fit exactly alike the library's order decides, so that rounding does not.
    const double tie_break = 1e-5 * static_cast<double>(terms_.size());
    terms_.push_back({shape, monomial_cost(std::ssize(fields_), degree_) + each * order + tie_break});
  }

  const Names& fields_;
  const std::string& axes_;
  int degree_;
  std::vector<Term> terms_;
  std::set<Expression> seen_;
};

}  // namespace

Names derivatives_of_order(const std::string& axes, int order) {
  Names all{""};
  for (int step = 0; step < order; ++step) {
    Names longer;
    for (const std::string& start : all) {
      for (const char axis : axes) {
        if (start.empty() || axis >= start.back()) longer.push_back(start + axis);
      }
    }
    all = longer;
  }
  return all;
}

std::vector<Term> field_terms(const Names& fields, const std::string& axes, int degree) {
  Names sorted = fields;
  std::ranges::sort(sorted);
  return Library(sorted, axes, degree).terms();
}

}  // namespace ensift::discovery
