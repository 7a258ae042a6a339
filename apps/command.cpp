#include "apps/command.hpp"

#include <CLI/CLI.hpp>

#include "io/job/version.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

CLI::Option* add(CLI::App& app, const std::string& name, Arguments::Variable variable,
                 const std::string& help) {
  const auto bind = [&]<class T>(T* value) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(name, *value, help);
    } else {
      const bool positional_list =
          !name.starts_with('-') && std::is_same_v<T, std::vector<std::string>>;
      return app.add_option(name, *value, help)->allow_extra_args(positional_list);
    }
  };
  return std::visit(bind, variable);
}

}  // namespace

void Arguments::optional(const std::string& name, Variable variable, const std::string& help) {
  CLI::Option* const option = add(app_, name, variable, help);
  const bool has_default = !std::holds_alternative<bool*>(variable) &&
                           !std::holds_alternative<std::vector<std::string>*>(variable);
  if (has_default) option->capture_default_str();
}

void Arguments::required(const std::string& name, Variable variable, const std::string& help) {
  add(app_, name, variable, help)->required();
}

void Arguments::choice(const std::string& name, std::string* variable,
                       const std::vector<std::string>& choices, const std::string& help) {
  add(app_, name, variable, help)->check(CLI::IsMember(choices))->capture_default_str();
}

void Arguments::footer(const std::string& text) { app_.footer(text); }

Action parse_command_line(std::span<const Command> commands, int argc, char** argv) {
  const std::string_view word = argc > 1 ? argv[1] : "";
  const std::string_view name = word.starts_with('-') ? "" : word;
  const auto command = std::ranges::find_if(commands, [&](auto& one) { return one.name == name; });
  if (command == commands.end()) {
    throw InputError("unknown command '{}'; see `recon --help`. A config follows --config", name);
  }

  const std::string program = name.empty() ? "recon" : fmt::format("recon {}", name);
  CLI::App app(command->summary, program);
  Arguments arguments(app);
  Action action = command->declare(arguments);
  if (name.empty()) {
    app.set_version_flag("--version", fmt::format("recon {}", version()), "Print the version");
    std::string list = "Other commands, each with its own --help:\n";
    for (const Command& other : commands) {
      if (*other.name != '\0') list += fmt::format("  recon {:<10}{}\n", other.name, other.summary);
    }
    app.footer(list + '\n' + app.get_footer());
  }

  try {
    if (argc == 1) throw InputError("nothing to do\n\n{}", app.help());
    const int skipped = name.empty() ? 0 : 1;
    app.parse(argc - skipped, argv + skipped);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return [] { return ExitStatus::done; };
  } catch (const CLI::ParseError& error) {
    const bool stray =
        error.get_name() == "ExtrasError" && app.get_option_no_throw("--config") != nullptr;
    throw InputError(
        "{}; {}see `{} --help`", error.what(),
        stray ? "write --config FILE.yaml or --set input=SCAN, and quote a value with a space; "
              : "",
        program);
  }
  return action;
}

}  // namespace recon
