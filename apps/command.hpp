#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace CLI {
class App;
}

namespace recon {

enum class ExitStatus { done = 0, failed = 1, bad_input = 2, limit_missed = 3 };

/// Binds a command's arguments to variables. It keeps CLI11, which is slow to compile, in one unit.
class Arguments {
 public:
  /// A bool is a flag, and a vector an option that may be repeated.
  using Variable = std::variant<bool*, int*, double*, std::string*, std::vector<std::string>*>;

  explicit Arguments(CLI::App& app) : app_(app) {}

  /// `name` is "--option", "-o,--option", or "NAME" for a positional argument. The help shows the
  /// variable's present value as the default.
  void optional(const std::string& name, Variable variable, const std::string& help);
  void required(const std::string& name, Variable variable, const std::string& help);
  void choice(const std::string& name, std::string* variable,
              const std::vector<std::string>& choices, const std::string& help);

  /// Text under the list of options, such as examples.
  void footer(const std::string& text);

 private:
  CLI::App& app_;
};

/// Runs a command once its arguments are parsed.
using Action = std::function<ExitStatus()>;

struct Command {
  const char* name;  ///< empty for the main job
  const char* summary;
  Action (*declare)(Arguments&);
};

/// The action that the command line asks for, which may be to print help; InputError on bad usage.
Action parse_command_line(std::span<const Command> commands, int argc, char** argv);

// The commands, each in the file of its name.
Action reconstruct_command(Arguments& arguments);
Action simulate_command(Arguments& arguments);
Action check_command(Arguments& arguments);
Action pick_command(Arguments& arguments);
Action compare_command(Arguments& arguments);
Action matrix_command(Arguments& arguments);
Action convolve_command(Arguments& arguments);
Action blend_command(Arguments& arguments);
Action stereo_command(Arguments& arguments);
Action devices_command(Arguments& arguments);

}  // namespace recon
