// The sign-in form, which also says plainly that no alarm is being shown.

import { post } from "./api.js";
import { field, fill, h } from "./dom.js";
import { t } from "./words.js";

export function signInForm() {
  const name = h("input", { name: "name", required: true, maxlength: 64, autocomplete: "username", autocapitalize: "none", autofocus: true });
  const password = h("input", { name: "password", type: "password", required: true, maxlength: 500, autocomplete: "current-password" });
  const outcome = h("div", { role: "alert" });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      await post("sign-in", { name: name.value, password: password.value });
      dispatchEvent(new Event("signed-in"));
    } catch (error) {
      password.value = "";
      fill(outcome, h("p.problem", error.message));
    }
  }

  return h("form.panel.sign-in", { onsubmit },
    h("h2", t("Sign in", "登录")),
    field(t("Name", "用户名"), name),
    field(t("Password", "密码"), password),
    outcome,
    h("button.primary", t("Sign in", "登录")));
}
