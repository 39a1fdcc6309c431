use bespeak::Result;

use crate::client::named;
use crate::{Client, Provider};

/// A re-ranker behind HTTP. Its clones share connections.
pub type RerankModel = bespeak_providers::RerankModel<Client>;

/// A re-ranker on any server that has the common `/rerank` endpoint, such as llama-server. `url` is
/// what stands before `/rerank`. It reads no variable; for a key, use [`Client::reranker_of`].
pub fn reranker(url: &str, model: &str) -> Result<RerankModel> {
    Client::new().reranker_of(Provider::openai_compatible(url.to_owned()), model)
}

impl Client {
    /// A re-ranker of `provider`, which is taken as it is.
    ///
    /// ```
    /// use bespeak_ureq::{Client, Provider};
    ///
    /// let provider = Provider::openai_compatible("http://127.0.0.1:8080/v1").with_key("sk-0123456789");
    /// let reranker = Client::new().reranker_of(provider, "bge-reranker")?;
    /// # Ok::<(), bespeak::Error>(())
    /// ```
    pub fn reranker_of(&self, provider: Provider, model: &str) -> Result<RerankModel> {
        let provider = self.checked(provider)?;
        Ok(RerankModel::new(self.clone(), provider, named(model)?))
    }
}
