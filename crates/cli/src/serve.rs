//! `patchsift serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use patchsift::dataset::read_text;
use patchsift::{Ranker, registry};
use patchsift_server::Server;

use crate::watch::Database;
use crate::{Exit, print};

const TOKEN_VARIABLE: &str = "PATCHSIFT_TOKEN";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    database: Database,
    /// An address other than loopback needs a token; port 0 takes a free one
    #[arg(long, default_value = "127.0.0.1:7878", value_name = "IP:PORT")]
    listen: SocketAddr,
    /// A file with the token that every request must bring [default: $PATCHSIFT_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The model that scores posted patches
    #[arg(long, default_value = registry::DEFAULT, value_name = "NAME|PATH")]
    model: String,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let token = self.token_file.as_deref().map(read_text).transpose()?;
        let token = token.or_else(|| std::env::var(TOKEN_VARIABLE).ok());
        let server = Server::bind(self.listen, token.as_deref().map(str::trim))?;
        let (ranker, store) = (Ranker::open(&self.model)?, self.database.open_or_create()?);
        print::remark(format_args!("Listening on http://{}", server.address()?));
        server.run(store, ranker, |error| print::error(error))?;
        Ok(Exit::EverythingRead)
    }
}
