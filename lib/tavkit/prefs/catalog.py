"""The providers that dsh can serve from their name alone, with no `api`, `baseURL` or `models`."""

# Where those that take chat completions are.
CHAT_URLS = {
    "ant-ling": "https://api.ant-ling.com/v1",
    "baseten": "https://inference.baseten.co/v1",
    "cerebras": "https://api.cerebras.ai/v1",
    "deepseek": "https://api.deepseek.com",
    "fireworks": "https://api.fireworks.ai/inference/v1",
    "groq": "https://api.groq.com/openai/v1",
    "huggingface": "https://router.huggingface.co/v1",
    "kimi-coding": "https://api.kimi.com/coding/v1",
    "moonshotai": "https://api.moonshot.ai/v1",
    "moonshotai-cn": "https://api.moonshot.cn/v1",
    "nvidia": "https://integrate.api.nvidia.com/v1",
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "together": "https://api.together.ai/v1",
    "xai": "https://api.x.ai/v1",
    "xiaomi": "https://api.xiaomimimo.com/v1",
    "zai": "https://api.z.ai/api/coding/paas/v4",
    "zai-coding-cn": "https://open.bigmodel.cn/api/coding/paas/v4",
}
OTHER_APIS = {
    "amazon-bedrock": "bedrock-converse-stream",
    "anthropic": "anthropic-messages",
    "azure-openai-responses": "azure-openai-responses",
    "google": "google-generative-ai",
    "google-vertex": "google-vertex",
    "meta": "openai-responses",
    "minimax": "anthropic-messages",
    "minimax-cn": "anthropic-messages",
    "openai-codex": "openai-codex-responses",
    "radius": "pi-messages",
    "typesafe": "typesafe-system-one",
    "vercel-ai-gateway": "anthropic-messages",
}
# For the rest, tav needs a `baseURL`: the address or the API depends on the account or the model.
PROVIDERS = {
    *CHAT_URLS,
    *OTHER_APIS,
    *("azure", "cloudflare-ai-gateway", "cloudflare-workers-ai", "github-copilot", "mistral"),
    *("opencode", "opencode-go"),
    *(f"qwen-token-plan{plan}" for plan in ("", "-cn", "-individual")),
    *(f"xiaomi-token-plan-{region}" for region in ("ams", "cn", "sgp")),
}
