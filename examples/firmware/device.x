/* The greenhouse uses no interrupts, so none needs a default handler. */
