//! An HTTP client whose every connection goes to one Unix socket.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};
use ureq::{Agent, Error};

pub fn agent(socket: PathBuf) -> Agent {
    let config = Agent::config_builder()
        .user_agent(concat!("kubedelta/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        // HTTP_PROXY is for kubectl to follow.
        .proxy(None)
        .build();
    Agent::with_parts(config, SocketConnector(socket), NoAddresses)
}

#[derive(Debug)]
struct NoAddresses;

impl Resolver for NoAddresses {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        Ok(self.empty())
    }
}

#[derive(Debug)]
struct SocketConnector(PathBuf);

impl Connector for SocketConnector {
    type Out = Connection;

    fn connect(
        &self,
        details: &ConnectionDetails,
        _chained: Option<()>,
    ) -> Result<Option<Connection>, Error> {
        let config = details.config;
        Ok(Some(Connection {
            stream: UnixStream::connect(&self.0)?,
            buffers: LazyBuffers::new(config.input_buffer_size(), config.output_buffer_size()),
        }))
    }
}

#[derive(Debug)]
struct Connection {
    stream: UnixStream,
    buffers: LazyBuffers,
}

impl Transport for Connection {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let time_left = timeout.not_zero().map(|duration| *duration);
        self.stream.set_write_timeout(time_left)?;
        let output = self.buffers.output().get(..amount);
        let output = output.ok_or_else(|| io::Error::other("more to send than was buffered"))?;
        match self.stream.write_all(output) {
            Ok(()) => Ok(()),
            Err(error) => Err(to_error(error, timeout)),
        }
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let time_left = timeout.not_zero().map(|duration| *duration);
        self.stream.set_read_timeout(time_left)?;
        loop {
            match self.stream.read(self.buffers.input_append_buf()) {
                Ok(amount) => {
                    self.buffers.input_appended(amount);
                    return Ok(amount > 0);
                }
                // Ctrl-Z and `fg` interrupt a read that has a timeout.
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(to_error(error, timeout)),
            }
        }
    }

    /// No connection is used twice: a new one to a local socket costs next to nothing, and the
    /// proxy keeps its own to the server open.
    fn is_open(&mut self) -> bool {
        false
    }
}

fn to_error(error: io::Error, timeout: NextTimeout) -> Error {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => Error::Timeout(timeout.reason),
        _ => Error::Io(error),
    }
}
