#include "fit.hpp"

#include <ensift/core/progress.hpp>

#include "kalman_state.hpp"
#include "restart/resumable_solve.hpp"

namespace ensift::tasks {
namespace {

kalman::Limits read_limits(const io::Deck& deck, kalman::Limits limits) {
  const kalman::Limits none;
  return {deck.within<Index>("stop.steps", limits.steps, 1, none.steps),
          deck.within<Index>("stop.evaluations", limits.evaluations, 1, none.evaluations),
          deck.within("stop.seconds", limits.seconds, 1e-3, none.seconds)};
}

void write_vector(io::ResultWriter& file, std::string_view name, const Vector& values,
                  const Indices& shape = {}) {
  if (values.size() > 0)
    file.write_array<double>(name, {values.data(), values.data() + values.size()}, shape);
}

}  // namespace

std::string study_name(const Job& job) {
  return job.deck.file().empty() ? "calibration" : job.deck.file().stem().string();
}

void write_log(io::ResultWriter& file, const models::RunLog& log) {
  file.write_array<Index>("runs/counts", Indices{log.batches, log.timeouts});
  file.write_text("runs/first_failure", log.first_failure);
}

models::RunLog read_log(const io::Hdf5Reader& file) {
  const Indices counts = file.read<Index>("runs/counts");
  return {counts.at(0), counts.at(1), file.text("runs/first_failure")};
}

Fit::Fit(const Job& job, const Study& study, kalman::ForwardModel& model, const models::RunLog* log)
    : job_(job),
      study_(study),
      log_(log),
      calibration_(job.comm, model, study.parameters, study.observations, study.settings),
      place_(job.comm, job.output, study_name(job), study.inputs) {}

Plan Fit::plan() const {
  const Index members = calibration_.members();
  const auto d = static_cast<double>(kalman::entry_count(study_.parameters));
  const auto p = static_cast<double>(study_.observations.values.size());
  const double smaller = std::min(p, static_cast<double>(members));
  return {.problem = fmt::format("{} parameters, {} outputs; method '{}'", d, p, calibration_.method_name()),
          .items = "members",
          .count = members,
          .bytes = sizeof(double) * (3 * (d + p) * static_cast<double>(job_.comm.share(members).size()) +
                                     3 * smaller * smaller + 10 * (d + p)),
          .vector_entries = std::max(d, p) * static_cast<double>(members),
          .remedy = "lower ensemble.members, observe fewer outputs, or use more nodes"};
}

Calibrated Fit::run(kalman::State& state, const kalman::Observer& after_step) {
  const auto solver = [&](const kalman::Limits& limits, const kalman::Observer& observe) {
    return solve(job_.comm, calibration_.method(), limits, state, observe);
  };
  return run_with(solver, state, after_step);
}

Calibrated Fit::run(kalman::State& state, Checkpoints& checkpoints, const Checkpoints::Contents& more) {
  checkpoints_ = &checkpoints;
  const auto solver = [&](const kalman::Limits& limits, const kalman::Observer& observe) {
    return resumable_solve(job_.comm, checkpoints, calibration_.method(), limits, state, observe, more);
  };
  Calibrated calibrated = run_with(solver, state, {});
  checkpoints.finish();
  return calibrated;
}

Calibrated Fit::run_with(const Solver& solver, kalman::State& state, const kalman::Observer& after_step) {
  const kalman::Limits limits = read_limits(job_.deck, calibration_.default_limits());
  Progress progress(job_.comm.is_root());
  const auto observe = [&](kalman::State& now) {
    progress.update(limits.fraction(now), fmt::format("step {}, {} runs, loss {:.6g}", now.step,
                                                      now.evaluations, now.history.at("loss").back()));
    return !after_step || after_step(now);
  };
  try {
    const kalman::StopReason reason = solver(limits, observe);
    if (state.step == 0)
      throw SolveError("stopped ({}) before the first step; raise that limit", name(reason));
    return finish(state, reason);
  } catch (const kalman::RunsFailed& failure) {
    std::string message = failure.what();
    if (log_ != nullptr && !log_->first_failure.empty()) {
      message += "; the first was " + log_->first_failure;
    } else {
      message += ": the outputs are NaN, infinite or wild; check the guesses and bounds";
    }
    if (state.step > 0) {
      const Calibrated last = finish(state, kalman::StopReason::stalled);
      message +=
          fmt::format("; the last good state, of step {}, is in {}", state.step, last.result_file.string());
    }
    throw SolveError(message);
  }
}

Calibrated Fit::finish(const kalman::State& state, kalman::StopReason reason) {
  Calibrated calibrated;
  calibrated.parameters = study_.parameters;
  calibrated.observed = study_.observed;
  calibrated.posterior = calibration_.posterior(state, reason);
  calibrated.warnings = calibrated.posterior->warnings;
  calibrated.method = calibration_.method_name();
  calibrated.stopped = name(reason);
  calibrated.steps = state.step;
  if (log_ != nullptr) {
    calibrated.timeouts = log_->timeouts;
    if (log_->timeouts > 0) calibrated.warnings.push_back(fmt::format("{} runs timed out", log_->timeouts));
    if (!log_->first_failure.empty())
      calibrated.warnings.push_back("the first faulty run was " + log_->first_failure);
  }
  for (const kalman::Parameter& parameter : study_.parameters) {
    const bool stated = job_.deck.has(io::Deck::child("parameters", parameter.name) + ".value");
    if (stated || std::ranges::none_of(parameter.entries, &kalman::Belief::is_fixed)) continue;
    calibrated.warnings.push_back(
        fmt::format("{} has a prior with an sd of 0, so it is held fixed", parameter.name));
  }
  io::ResultWriter file(job_.comm, checkpoints_ != nullptr ? checkpoints_->result_place() : place_,
                        "calibrate", job_.deck, job_.seed);
  write(file, calibrated, state);
  calibrated.result_file = file.commit();
  return calibrated;
}

void Fit::write(io::ResultWriter& file, const Calibrated& calibrated, const kalman::State& state) const {
  const kalman::Posterior& posterior = *calibrated.posterior;
  std::vector<std::string> names;
  Indices sizes;
  for (const kalman::Parameter& parameter : study_.parameters) {
    names.push_back(parameter.name);
    sizes.push_back(std::ssize(parameter.entries));
  }
  file.write_texts("parameters/names", names);
  file.write_array<Index>("parameters/sizes", sizes);
  write_vector(file, "parameters/value", posterior.value);
  write_vector(file, "parameters/mean", posterior.mean);
  write_vector(file, "parameters/sd", posterior.sd);
  write_ensemble(file, "ensemble", posterior.ensemble);
  // The prior's draws are for pictures, which have no use for huge ensembles.
  const Index draws = std::clamp<Index>(1'000'000 / posterior.value.size(), 2, 2000);
  write_ensemble(file, "prior_ensemble", calibration_.prior_draws(draws));

  const Indices shape = {study_.table.rows(), std::ssize(study_.observed)};
  file.write_texts("data/names", study_.observed);
  write_vector(file, "data/observed", study_.observations.values, shape);
  write_vector(file, "data/fitted", posterior.fitted, shape);
  write_vector(file, "data/fitted_sd", posterior.fitted_sd, shape);
  const kalman::Observations& given = study_.observations;
  const Vector noise = posterior.noise.size() > 0 ? Vector(posterior.noise.replicate(shape[0], 1))
                       : given.sd.size() > 0      ? given.sd
                                                  : Vector(given.covariance.diagonal().cwiseSqrt());
  if (noise.size() == given.values.size()) write_vector(file, "data/noise", noise, shape);
  std::vector<std::string> others;
  std::vector<double> cells;
  for (const io::Column& column : study_.table.columns) {
    if (column.kind == io::Column::Kind::text || std::ranges::count(study_.observed, column.name) > 0)
      continue;
    others.push_back(column.name);
    cells.insert(cells.end(), column.values.begin(), column.values.end());
  }
  file.write_texts("data/column_names", others);
  file.write_array<double>("data/columns", cells, {std::ssize(others), shape[0]});

  for (const auto& [name, series] : state.history) file.write_array<double>("history/" + name, series);
  file.write_text("method", calibrated.method);
  file.write_text("stopped", calibrated.stopped);
  file.write_number("misfit", posterior.misfit);
  file.write_count("evaluations", posterior.evaluations);
  file.write_count("failed_runs", posterior.failed_runs);
  file.write_texts("warnings", calibrated.warnings);
}

}  // namespace ensift::tasks
