//! The flags of `helm upgrade`, and what becomes of each.
//!
//! Nothing reaches Helm that is not in this table, and each flag is written anew as one
//! `--name=value`. So no argument can undo the `--dry-run` that every render has.

use std::ffi::{OsStr, OsString};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

use self::Form::{OptionalValue, Switch, Value};
use self::Use::{Chart, Cluster, Dropped, Kubectl, PostRender, Refused, Render, Upgrade};
use super::Switch as _;
use crate::Trouble;
use crate::process::flag;

/// How a flag is written.
#[derive(Clone, Copy)]
enum Form {
    /// `--name`, or `--name=false`.
    Switch,
    /// `--name=value` or `--name value`, any number of times.
    Value,
    /// `--name`, or `--name=value`.
    OptionalValue,
}

/// What a flag is for, which decides the runs of Helm that get it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Reaching the cluster, with a setting that only Helm needs.
    Cluster,
    /// Choosing the cluster or the user. kubectl gets it too, under this name.
    Kubectl(&'static str),
    /// Finding the chart.
    Chart,
    /// Rendering the templates.
    Render,
    /// Changing what the templates gave.
    PostRender,
    /// `helm upgrade` alone.
    Upgrade,
    /// The flag does not affect what a successful deploy stores.
    Dropped,
    /// It cannot be honoured, for this reason.
    Refused(&'static str),
}

struct Flag {
    name: &'static str,
    form: Form,
    usage: Use,
    short: Option<char>,
    /// The environment variable from which Helm takes its default.
    variable: Option<&'static str>,
}

impl Flag {
    const fn new(name: &'static str, form: Form, usage: Use) -> Self {
        Self {
            name,
            form,
            usage,
            short: None,
            variable: None,
        }
    }

    const fn short(mut self, letter: char) -> Self {
        self.short = Some(letter);
        self
    }

    const fn variable(mut self, name: &'static str) -> Self {
        self.variable = Some(name);
        self
    }

    fn argument(&self) -> Arg {
        let argument = Arg::new(self.name).long(self.name).short(self.short);
        let argument = argument.env(self.variable).hide(true);
        match self.form {
            Switch => argument.switch().value_parser(switch_value),
            OptionalValue => argument.switch().value_parser(value_parser!(OsString)),
            Value => argument
                .action(ArgAction::Append)
                .allow_hyphen_values(true)
                .value_parser(value_parser!(OsString)),
        }
    }
}

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    Flag::new("burst-limit", Value, Cluster),
    Flag::new("qps", Value, Cluster),

    Flag::new("kube-apiserver", Value, Kubectl("server")).variable("HELM_KUBEAPISERVER"),
    Flag::new("kube-as-group", Value, Kubectl("as-group")).variable("HELM_KUBEASGROUPS"),
    Flag::new("kube-as-user", Value, Kubectl("as")).variable("HELM_KUBEASUSER"),
    Flag::new("kube-ca-file", Value, Kubectl("certificate-authority")).variable("HELM_KUBECAFILE"),
    Flag::new("kube-insecure-skip-tls-verify", Switch, Kubectl("insecure-skip-tls-verify"))
        .variable("HELM_KUBEINSECURE_SKIP_TLS_VERIFY"),
    Flag::new("kube-tls-server-name", Value, Kubectl("tls-server-name"))
        .variable("HELM_KUBETLS_SERVER_NAME"),
    Flag::new("kube-token", Value, Kubectl("token")).variable("HELM_KUBETOKEN"),

    Flag::new("ca-file", Value, Chart),
    Flag::new("cert-file", Value, Chart),
    Flag::new("content-cache", Value, Chart),
    Flag::new("devel", Switch, Chart),
    Flag::new("insecure-skip-tls-verify", Switch, Chart),
    Flag::new("key-file", Value, Chart),
    Flag::new("keyring", Value, Chart),
    Flag::new("pass-credentials", Switch, Chart),
    Flag::new("password", Value, Chart),
    Flag::new("plain-http", Switch, Chart),
    Flag::new("registry-config", Value, Chart),
    Flag::new("repo", Value, Chart),
    Flag::new("repository-cache", Value, Chart),
    Flag::new("repository-config", Value, Chart),
    Flag::new("username", Value, Chart),
    Flag::new("verify", Switch, Chart),
    Flag::new("version", Value, Chart),

    Flag::new("create-namespace", Switch, Render),
    Flag::new("dependency-update", Switch, Render),
    Flag::new("disable-openapi-validation", Switch, Render),
    Flag::new("enable-dns", Switch, Render),
    Flag::new("force", Switch, Render),
    Flag::new("force-conflicts", Switch, Render),
    Flag::new("force-replace", Switch, Render),
    Flag::new("labels", Value, Render).short('l'),
    Flag::new("no-hooks", Switch, Render),
    Flag::new("set", Value, Render),
    Flag::new("set-file", Value, Render),
    Flag::new("set-json", Value, Render),
    Flag::new("set-literal", Value, Render),
    Flag::new("set-string", Value, Render),
    Flag::new("skip-crds", Switch, Render),
    Flag::new("skip-schema-validation", Switch, Render),
    Flag::new("take-ownership", Switch, Render),
    Flag::new("values", Value, Render).short('f'),
    Flag::new("post-renderer", Value, PostRender),
    Flag::new("post-renderer-args", Value, PostRender),

    Flag::new("reset-then-reuse-values", Switch, Upgrade),
    Flag::new("reset-values", Switch, Upgrade),
    Flag::new("reuse-values", Switch, Upgrade),
    Flag::new("server-side", Value, Upgrade),

    Flag::new("atomic", Switch, Dropped),
    Flag::new("cleanup-on-fail", Switch, Dropped),
    // It would have Helm print values, Secrets' among them.
    Flag::new("debug", Switch, Dropped),
    Flag::new("description", Value, Dropped),
    Flag::new("hide-notes", Switch, Dropped),
    Flag::new("history-max", Value, Dropped),
    Flag::new("install", Switch, Dropped).short('i'),
    Flag::new("render-subchart-notes", Switch, Dropped),
    Flag::new("rollback-on-failure", Switch, Dropped),
    Flag::new("timeout", Value, Dropped),
    Flag::new("wait", OptionalValue, Dropped),
    Flag::new("wait-for-jobs", Switch, Dropped),

    Flag::new("dry-run", OptionalValue, Refused(
        "nothing is ever deployed, and --server-dry-run asks the server for its prediction",
    )),
    Flag::new("hide-secret", Switch, Refused(
        "Secrets would look deleted, and the report masks their values anyway",
    )),
    Flag::new("recreate-pods", Switch, Refused("the deletion of pods is not predicted")),
];

const HELP: &str = "\
It also takes the flags of `helm upgrade`, such as -f, --set, --version, --reuse-values and
--kube-context. Flags that do not affect the result, such as --wait, are accepted and do nothing.
--dry-run and --hide-secret are refused.

Exit codes: 0 no changes, 1 changes, 2 error.";

/// As Go's `strconv.ParseBool`. To Helm, an empty variable is false.
fn switch_value(text: &str) -> Result<OsString, &'static str> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok("true".into()),
        "" | "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok("false".into()),
        _ => Err("expected true or false"),
    }
}

/// One use of a flag.
#[derive(Clone)]
struct Given {
    flag: &'static Flag,
    value: OsString,
    /// The environment variable that it came from, if it was not on the command line.
    variable: Option<&'static str>,
}

#[derive(Clone)]
pub struct HelmFlags(Vec<Given>);

impl HelmFlags {
    pub fn check(&self) -> Result<(), Trouble> {
        for given in &self.0 {
            if let Refused(reason) = given.flag.usage {
                return Err(format!("--{} cannot be used: {reason}", given.flag.name).into());
            }
            if given.variable == Some("HELM_KUBETOKEN") {
                return Err(
                    "HELM_KUBETOKEN cannot be used: kubectl would need it on its command \
                            line, which other users can read. Put the token in a kubeconfig"
                        .into(),
                );
            }
        }
        Ok(())
    }

    pub fn is_on(&self, switch: &str) -> bool {
        self.last(switch).is_some_and(|value| value == "true")
    }

    pub fn last(&self, name: &str) -> Option<&OsStr> {
        self.values(name).pop()
    }

    pub fn values(&self, name: &str) -> Vec<&OsStr> {
        let uses = self.0.iter().filter(|given| given.flag.name == name);
        uses.map(|given| given.value.as_os_str()).collect()
    }

    /// Replaces every use of a flag.
    pub fn set(&mut self, name: &str, values: impl IntoIterator<Item = OsString>) {
        self.0.retain(|given| given.flag.name != name);
        if let Some(flag) = FLAGS.iter().find(|flag| flag.name == name) {
            self.0.extend(values.into_iter().map(|value| Given {
                flag,
                value,
                variable: None,
            }));
        }
    }

    /// The arguments for a run of Helm that has these uses. Every run gets those that choose the
    /// cluster. Helm reads its variables itself.
    pub fn for_helm(&self, uses: &[Use]) -> Vec<OsString> {
        let mut arguments = Vec::new();
        for given in &self.0 {
            let usage = given.flag.usage;
            let is_wanted = matches!(usage, Cluster | Kubectl(_)) || uses.contains(&usage);
            if is_wanted && given.variable.is_none() {
                arguments.push(flag(given.flag.name, &given.value));
            }
        }
        arguments
    }

    /// The names and values of the flags with which kubectl reaches the same cluster as Helm, as
    /// the same user.
    pub fn for_kubectl(&self) -> Vec<(&'static str, OsString)> {
        let mut flags = Vec::new();
        for given in &self.0 {
            let Kubectl(name) = given.flag.usage else {
                continue;
            };
            if given.variable == Some("HELM_KUBEASGROUPS") {
                let groups = given.value.to_string_lossy();
                for group in groups.trim_matches([',', ' ']).split(',') {
                    flags.push((name, group.into()));
                }
            } else {
                flags.push((name, given.value.clone()));
            }
        }
        flags
    }
}

impl Args for HelmFlags {
    fn augment_args(command: Command) -> Command {
        let arguments = FLAGS.iter().map(Flag::argument);
        command.args(arguments).after_help(HELP)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for HelmFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for flag in FLAGS {
            let variable = match matches.value_source(flag.name) {
                Some(ValueSource::EnvVariable) => flag.variable,
                _ => None,
            };
            for value in matches.get_many(flag.name).into_iter().flatten() {
                let value = OsString::clone(value);
                // To Helm, an empty variable is as good as none.
                if variable.is_none() || !value.is_empty() {
                    given.push(Given {
                        flag,
                        value,
                        variable,
                    });
                }
            }
        }
        Ok(Self(given))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
