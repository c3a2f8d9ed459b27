#pragma once

#include <ensift/discovery/field_file.hpp>
#include <ensift/discovery/form.hpp>

#include <map>
#include <string>
#include <vector>

namespace ensift::discovery {

struct WindowSettings {
  /// In grid points along each axis, time first. Empty: chosen from the spectrum.
  Indices widths;
  /// For each file. A grid with room for more has them further apart.
  Index most_windows = 12000;

  static WindowSettings from(const io::Deck& deck);
  static std::vector<std::string> deck_keys();
};

class FieldRows;

/// The weak form of a PDE (Messenger and Bortz): each row is the equation averaged under a smooth test
/// function, which takes over the derivatives wherever integration by parts allows. Terms are formulas in
/// the fields, their derivatives (u_x, u_xy, ...) and the coordinates.
class FieldForm : public Form {
 public:
  /// Collective. The files are records of the same fields, each on a grid of its own. Fields that are
  /// `inputs` get no equation.
  FieldForm(parallel::Communicator comm, std::vector<FieldFile> files, const std::vector<std::string>& inputs,
            const WindowSettings& settings);
  FieldForm(const FieldForm&) = delete;
  FieldForm& operator=(const FieldForm&) = delete;
  ~FieldForm() override;

  [[nodiscard]] const parallel::Communicator& comm() const override { return comm_; }
  [[nodiscard]] const std::vector<std::string>& equations() const override { return equations_; }
  [[nodiscard]] std::vector<std::string> variables() const override;
  [[nodiscard]] std::map<std::string, Extent> extents() const override;
  /// What the rows are worth: windows that overlap much count for less.
  [[nodiscard]] Index rows() const override;
  [[nodiscard]] std::vector<Term> terms_of_degree(int degree) const override;
  /// Collective. Reads the files only for terms that it has not met before.
  void for_each_tile(const std::vector<Expression>& terms, const TileVisitor& visit) const override;
  [[nodiscard]] std::vector<Accuracy> accuracy(const std::vector<Expression>& rates) const override;

  [[nodiscard]] const FieldFile& first_file() const;
  /// In the first file: the windows' widths, and the standard deviation of the noise of each equation's
  /// field.
  [[nodiscard]] const Indices& widths() const;
  [[nodiscard]] std::vector<double> noise() const;
  /// What was found in the files that the user should know.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  [[nodiscard]] const std::vector<std::string>& fields() const { return first_file().names(); }
  /// A term's column, as a weighted sum of the columns of integrals.
  using Recipe = std::vector<std::pair<double, const Vector*>>;
  [[nodiscard]] std::vector<Recipe> recipes(const std::vector<Expression>& terms) const;
  [[nodiscard]] Matrix own_rows(const std::vector<Recipe>& recipes, Index first, Index count) const;
  [[nodiscard]] double noise_in_residual(Index equation, const Expression& rate) const;

  parallel::Communicator comm_;
  std::vector<FieldRows> records_;
  std::vector<std::string> equations_;
  /// The fields that are not constant, and the letters of the axes of space.
  std::vector<std::string> varying_;
  std::string space_;
  /// This rank's rows, file after file: of the rates, and of each weak derivative of a plain term so far.
  Matrix rates_;
  mutable std::map<std::pair<std::string, Expression>, Vector> integrals_;
};

}  // namespace ensift::discovery
