"""Gives the official client the server, the proxy and the credentials of one kubeconfig context."""

import base64
import importlib.util
import urllib.parse
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import kubernetes
import urllib3

from ._kubeconfig import Context, KubeconfigError, Settings

_config: Any = kubernetes.config

#: A token is renewed this long before it expires, so that it lasts through a round of requests.
_EXPIRY_MARGIN = timedelta(minutes=5)


class Login:
    """Fills in a `kubernetes.client.Configuration`. It raises `KubeconfigError` where it cannot."""

    def __init__(self, context: Context, configuration: Any) -> None:
        self._context = context
        self._configuration = configuration
        self._expiry: datetime | None = None
        if "proxy-url" in context.cluster:
            _set_proxy(configuration, str(context.cluster["proxy-url"]))
        self._load()

    def renew_if_expired(self) -> None:
        if self._expiry is not None and self._expiry - _EXPIRY_MARGIN <= datetime.now(timezone.utc):
            self._load()

    def _load(self) -> None:
        context = self._context
        cluster = {name: value for name, value in context.cluster.items() if name != "proxy-url"}
        kubeconfig = {
            "current-context": "chosen",
            "contexts": [{"name": "chosen", "context": {"cluster": "chosen", "user": "chosen"}}],
            "clusters": [{"name": "chosen", "cluster": cluster}],
            "users": [{"name": "chosen", "user": self._credentials()}],
        }
        save = context.user_file.save if context.user_file else None
        try:
            _config.kube_config.KubeConfigLoader(kubeconfig, config_persister=save).load_and_set(self._configuration)
        except _config.ConfigException as error:
            raise KubeconfigError(str(error)) from error

    def _credentials(self) -> Settings:
        """The user's settings, with a token file or an exec plugin replaced by the credentials that it gives."""
        user = dict(self._context.user)
        if token_file := user.pop("tokenFile", None):
            try:
                user["token"] = Path(token_file).read_text().strip()
            except OSError as error:
                if "token" not in user:
                    raise KubeconfigError(f"the token file {token_file} cannot be read: {error.strerror}") from None
        # The official client would run the plugin too, but it only logs a failure and goes on with no credentials.
        plugin = user.pop("exec", None)
        if not plugin or "token" in user:
            return user
        status = _run_plugin(plugin, self._context.cluster)
        if status.get("token"):
            user["token"] = status["token"]
        if status.get("clientCertificateData") and status.get("clientKeyData"):
            user["client-certificate-data"] = base64.b64encode(status["clientCertificateData"].encode())
            user["client-key-data"] = base64.b64encode(status["clientKeyData"].encode())
        elif "token" not in user:
            raise KubeconfigError(f"the exec plugin {plugin['command']} gave no token, and no certificate and key")
        expiry = status.get("expirationTimestamp")
        self._expiry = _config.dateutil.parse_rfc3339(expiry) if expiry else None
        return user


def _run_plugin(plugin: Settings, cluster: Settings) -> Settings:
    """The `status` of the ExecCredential that the plugin prints."""
    node = _config.kube_config.ConfigNode
    name = f"the exec plugin {plugin.get('command')}"
    try:
        return dict(_config.exec_provider.ExecProvider(node("exec", plugin), None, node("cluster", cluster)).run())
    except _config.ConfigException as error:
        raise KubeconfigError(f"{name} failed: {str(error).removeprefix('exec: ')}") from None
    except OSError as error:
        hint = plugin.get("installHint") or ""
        raise KubeconfigError(f"{name} cannot be run: {error.strerror}\n{hint}".strip()) from None
    except (AttributeError, TypeError, ValueError):
        # The official client raises these when the output is other JSON, and when a plugin fails on a terminal, where
        # the plugin has shown its own message.
        raise KubeconfigError(f"{name} failed, or did not print an ExecCredential") from None


def _set_proxy(configuration: Any, proxy_url: str) -> None:
    """As for kubectl, `proxy-url` overrides the environment, `NO_PROXY` included. Older clients ignore the setting."""
    try:
        proxy = urllib.parse.urlsplit(proxy_url)
    except ValueError:
        raise KubeconfigError("its proxy-url is not a URL") from None
    if proxy.scheme not in ("http", "https", "socks5") or not proxy.hostname:
        raise KubeconfigError("its proxy-url must start with http://, https:// or socks5://")
    if proxy.scheme == "socks5":
        if not hasattr(kubernetes.client.rest, "is_socks_proxy_url") or not importlib.util.find_spec("socks"):
            raise KubeconfigError("its socks5 proxy-url needs `pip install 'kubernetes>=37' PySocks`")
        # Go has the proxy resolve the server's name, which urllib3 does only under this scheme.
        proxy = proxy._replace(scheme="socks5h")
    elif proxy.username is not None:
        login = urllib.parse.unquote(f"{proxy.username}:{proxy.password or ''}")
        configuration.proxy_headers = urllib3.make_headers(proxy_basic_auth=login)
        # An error's message may quote the proxy's URL.
        proxy = proxy._replace(netloc=proxy.netloc.rpartition("@")[2])
    configuration.proxy = proxy.geturl()
    configuration.no_proxy = ""
