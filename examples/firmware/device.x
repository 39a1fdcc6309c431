/* The controller uses no interrupts, so none needs a default handler. */
