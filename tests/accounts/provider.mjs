// A real OpenID provider, on a free loopback port. The name that is typed at its login is the email address.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "research", client_secret: "secret", redirect_uris: ["http://localhost/login/callback"] }],
    claims: { openid: ["sub"], email: ["email", "email_verified"] },
    pkce: { required: () => true },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: sub.replace("unverified:", ""), email_verified: !sub.startsWith("unverified:") }),
    }),
  });
  server.on("request", provider.callback());
  console.log(issuer);
});
