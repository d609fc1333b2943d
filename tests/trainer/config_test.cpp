#include "tests/support.h"
#include "trainer/config/keys.h"

namespace lockstep {
namespace {

constexpr std::string_view kGood = R"(model: {layers: 2, heads: 2, width: 32, context: 16}
data: {train: text.txt}
train: {steps: 10000}
)";

Config complete_config(const Path& path, const std::vector<std::string>& overrides = {}) {
  Config config = read_config(path, overrides);
  complete(config);
  return config;
}

TEST(Config, NamesTheFileTheLineAndTheCause) {
  const TemporaryFolder folder;
  for (const auto& [more, message] : std::vector<std::pair<std::string, std::string>>{
           {"optimizer:\n  learing_rate: 1",
            "c.yaml:5: unknown key 'optimizer.learing_rate'; did you mean 'optimizer.lr'?"},
           {"lr: 1", "c.yaml:4: unknown key 'lr'; did you mean 'optimizer.lr'?"},
           {"seed: 1\nseed: 2", "c.yaml:5: key 'seed' is repeated"},
           {"train.steps: 5", "c.yaml:4: key 'train.steps' is repeated"},
           {"seed: 1.5", "c.yaml:4: 'seed' must be a whole number, 0 or more, not '1.5'"},
           {"seed: 010", "c.yaml:4: 'seed' must be"},
           {"seed:", "c.yaml:4: 'seed' has no value"},
           {"optimizer: 3", "c.yaml:4: 'optimizer' is a section"},
           {"optimizer: {lr: .nan}", "c.yaml:4: 'optimizer.lr' must be a number"},
           {"optimizer: {lr: 1e-4, min_lr: 1e-3}", "c.yaml:4: optimizer.min_lr (0.001) is above"},
           {"guard: {action: ignore}", "must be one of heal, stop, record, not 'ignore'"},
           {"model.key_heads: 1", "c.yaml:4: 'model.key_heads' does not apply"},
           {"seed: [1", "not valid YAML"},
           {"---\nseed: 1", "c.yaml:5: a second YAML document"},
           {"x: " + std::string(100, '[') + std::string(100, ']'), "nested more than"},
           {"seed: !env SEED", "c.yaml:4: the tag '!env' is not supported"},
           {"data.validation: \"a\\0b\"", "c.yaml:4: a value holds a NUL"},
           {"guard:\n\tshadow: 1", "c.yaml:5: a tab indents"},
           {"guard:\xC2\xA0\n  shadow: 1", "c.yaml:4: has a no-break space"},
           {"seed: \xE2\x80\x9C"
            "1\xE2\x80\x9D",
            "a typographic quote"},
           {"```", "c.yaml:4: a Markdown fence"},
           {"optimizer: {lr: 1,5}", "c.yaml:4: unknown key 'optimizer.5'"},
           {"---\n---\nseed: 1", "c.yaml:6: a second YAML document"},
           {"%seed: 1", "c.yaml:4: '%' begins a YAML directive"},
           {"# note\xE2\x80\xA8seed: 1", "c.yaml:4: has a Unicode line separator"},
           {"# note\rseed: x", "c.yaml:5: 'seed' must be"},
           {"<<: 3", "c.yaml:4: '<<' takes a mapping"},
           {"#" + std::string(1 << 20, ' '), "larger than the limit"},
           {"a: &a [*a]", "alias"}}) {
    const Path path = folder.write("c.yaml", std::string(kGood) + more);
    EXPECT_TRUE(fails_with(Exit::bad_input, message, [&] { complete_config(path); }));
  }
  const Path good = folder.write("c.yaml", kGood);
  EXPECT_TRUE(fails_with(Exit::bad_input, "argument 'model.heads=5': model.heads (5) must divide",
                         [&] { complete_config(good, {"model.heads=5"}); }));
  EXPECT_TRUE(fails_with(Exit::bad_input, "expected KEY=VALUE", [&] { complete_config(good, {"seed"}); }));
  EXPECT_TRUE(fails_with(Exit::bad_input, "'model.layers' is missing",
                         [&] { complete_config(folder.write("c.yaml", "seed: 1")); }));
}

TEST(Config, RefusesAnAliasBombAtOnce) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 30; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_TRUE(fails_with(Exit::bad_input, "expands to more than", [&] { parse_yaml(bomb, "bomb"); }));
}

TEST(Config, ReadsTheSameHoweverItWasSaved) {
  const TemporaryFolder folder;
  const std::string plain = to_setup(complete_config(folder.write("a.yaml", kGood)));
  const std::string odd =
      "\xEF\xBB\xBFmodel:\r\n  family: GPT2\r\n  layers: &two '2'\r\n  heads: *two\r\n  width: +32\r\n  context: 16\r\n"
      "data.train: [text.txt]\r\ntrain: {steps: 10_000}\r\ncheckpoint: {every: 1e3}\r\nguard:\r\n";
  EXPECT_EQ(to_setup(complete_config(folder.write("b.yaml", odd))), plain);
  std::string returns(kGood);
  std::ranges::replace(returns, '\n', '\r');
  EXPECT_EQ(to_setup(complete_config(folder.write("c.yaml", returns))), plain);
  std::string wide = "\xFF\xFE";
  for (const char c : kGood) wide += std::string{c, '\0'};
  EXPECT_EQ(to_setup(complete_config(folder.write("d.yaml", wide))), plain);
  EXPECT_EQ(to_setup(complete_config(folder.write("d.yaml", wide.substr(2)))), plain);
  EXPECT_EQ(to_setup(complete_config(folder.write("d.yaml", std::string(kGood) + "# caf\xE9\n"))), plain);
  // One byte of this comment's letter is that of a CR.
  EXPECT_EQ(to_setup(complete_config(folder.write("d.yaml", wide + std::string("#\0\x0D\0\n\0#\0\x0D\x01:\0", 12)))),
            plain);
  EXPECT_TRUE(fails_with(Exit::bad_input, "d.yaml:4: '%' begins",
                         [&] { complete_config(folder.write("d.yaml", wide + std::string("%\0a\0", 4))); }));
  const std::string merged =
      "model: {<<: [{layers: 2, heads: 9}, {layers: 7, width: 32}], heads: 2, context: !!int 16}\n"
      "data: {train: text.txt}\ntrain: {steps: 10000}";
  EXPECT_EQ(to_setup(complete_config(folder.write("e.yaml", merged))), plain);
}

TEST(Config, StartsPathsAtTheFileOrAtTheWorkingFolder) {
  const TemporaryFolder folder;
  const Path path = folder.write("c.yaml", kGood);
  EXPECT_EQ(complete_config(path).data.train, std::vector<std::string>{weakly_canonical(folder / "text.txt")});
  EXPECT_EQ(complete_config(path, {"data.train=[a, b]"}).data.train.back(), std::filesystem::current_path() / "b");
}

TEST(Config, IsStoredExactlyAndComparedByItsRecipe) {
  const Config config =
      tiny_config({"optimizer.lr=0.12345678901234567", "checkpoint.keep=all", "seed=9223372036854775807"});
  const Config stored = from_setup(to_setup(config), "run");
  EXPECT_EQ(to_setup(stored), to_setup(config));
  EXPECT_EQ(stored.optimizer.lr, config.optimizer.lr);
  EXPECT_TRUE(recipe_differences(tiny_config(), tiny_config({"train.steps=9", "optimizer.decay_steps=4",
                                                             "train.recompute=on", "guard.action=stop"}))
                  .empty());
  EXPECT_EQ(recipe_differences(tiny_config(), tiny_config({"seed=4"})), std::vector<std::string>{"seed (3, now 4)"});
}

TEST(Config, EveryKeyIsInTheManual) {
  const std::string manual = read_all(LOCKSTEP_SOURCE_DIR "/docs/config.md");
  Config config;
  for (const Key& key : keys_of(config)) EXPECT_NE(manual.find("`" + key.name + "`"), std::string::npos) << key.name;
}

}  // namespace
}  // namespace lockstep
